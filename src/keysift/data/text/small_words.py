"""Words that are no keyword by themselves. They shape what is shown, never what is predicted."""

# A list is used if its first three words are common in the training texts; the English one always is.
FILLERS = [
    """the a and an or but so of to in on at by for with from as into about than then that this these those
    there it it's its i i'm i've i'd i'll me my we we're us our you you're your he he's him his she she's
    her they they're them their is are was were be been being am has have had do does did will would can
    could should which if because that's there's also s t""",
    """der die und das den dem des ein eine einen einem einer oder aber von zu im mit für auf aus bei ist
    sind war waren hat habe haben wird wurde ich mir mich wir uns es er sie sich dass auch als wie mein
    meine""",
    """le la et les l' un une des du de d' ou mais à au aux en dans sur pour par avec est sont était été ai
    j' je il elle nous vous ils ce c' cette que qu' qui se s' mon ma mes son sa ses y""",
    """el de que la los las un una y o pero del al en con por para es son era fue está ha he yo mi su sus se
    lo le este esta""",
    "il di che lo la i gli le un una e o ma del della al in con per da è sono era ho ha mi si",
    "o que com a os as um uma e ou mas de do da em no na por para é são foi eu meu minha se",
    "het een van de en of maar in op met voor te is zijn was ik we je dat die dit er",
    """и в на а но или с со к по из у о от за для что это как я мы он она они мне меня мой был была было
    были бы же то""",
    "的 了 是 我 和 在 也 就 都 吧 啊 呢",
    "の は を が に と で も た て す ま",
]
# These belong to the word that follows: "not worth".
NEGATIONS = """
    not no never cannot can't don't doesn't didn't isn't wasn't aren't weren't won't wouldn't couldn't
    shouldn't hasn't haven't hadn't dont doesnt didnt cant wont isnt wasnt without
    nicht kein keine keinen nie pas jamais nunca não niet geen non не нет ни 不 没 沒
"""
# More for the first lists of FILLERS, which also guide `unsure` and some methods, and so must stay short.
MORE_SMALL_WORDS = [
    """just very really quite rather even ever here some any all both each every other another such same
    while after before during until since though although however thus whether either whose whom via per upon
    onto within between among through above below across might must shall having doing myself yourself
    himself herself itself ourselves themselves mine yours ours im ive you've you'll you'd we've we'll we'd
    they've they'll they'd he'd she'd it'll let's here's etc""",
    """einer eines zum zur vom beim am an ans ins in um nach vor über unter durch bis seit zwischen bin bist
    seid sein gewesen wäre wären sei hast habt hab hatte hatten hätte hätten werde wirst werden werdet wurden
    worden würde würden kann kannst können könnt könnte konnte muss müssen musste soll sollen sollte will
    wollen wollte darf dürfen du dich dir ihr euch ihm ihn ihnen man meinen meinem meiner dein deine seine
    seinen seinem seiner ihre ihren ihrem ihrer unser unsere unseren unserem unserer euer eure dies diese
    dieser dieses diesen diesem jede jeder jedes jeden alle allen alles daß ob weil wenn denn doch jedoch
    sondern sowie also so da dann dort hier dabei dafür damit dazu davon noch schon nur mal ja eben halt sehr
    ganz etwas ne nen ab viel gerade darauf""",
    """tu on me te lui leur leurs ces cet ton ta tes notre nos votre vos suis es sommes êtes être as a avons
    avez ont avait avoir sera serait chez vers entre donc car si comme dont alors aussi très tout tous toute
    toutes cela ça m' t' n' ne""",
    """unos unas tu tus me te nos les él ella ellos ese esa eso esto estos estas soy ser estar están estaba
    han hay había sobre entre desde hasta como si porque pues ya muy también todo todos""",
    """uno dei delle degli dello alla alle ai dal dalla nel nella sul sulla su tra fra io tu lui lei noi voi
    ci ti ne mio mia suo sua questo questa quello essere stato hanno se come anche molto già""",
    """dos das nos nas ao aos à pelo pela ele ela eles você me te seu sua este esta esse essa isso ser está
    era tem há como já muito também""",
    """aan bij uit naar om door over als dan ook nog al wel maar je jij hij zij ze wij mij me mijn ons hun
    deze ben waren heb heeft hebben had wordt worden werd zal zou kan""",
    """до при под над об ты вы оно вас вам нас нам его её ее их им ему ей моя мои этот эта эти этом тот так
    там тут вот быть будет есть если чтобы ли уже ещё еще тоже очень все всё""",
]
# These may be part of a keyword ("gave up", "too small"), but are none alone. Nor is a single letter.
DEPENDENT_WORDS = "up down out off over too more most much many one get got can may re"
