"""Words that set labels apart and still name no subject. They are never proposed, but can be counted.

The lists are of English and a little German and Chinese, and hold nothing that belongs to one trade.
Each English word stands for its regular forms too.
"""

# That something was good or bad, but not what or how.
VERDICTS = """
    good great excellent amazing awesome wonderful fantastic fabulous terrific superb outstanding brilliant
    perfect best better nice fine okay ok alright decent average mediocre special favorite favourite lovely
    incredible exceptional impressive impressed pleasant delightful delight superior ideal exquisite divine
    bad worse worst terrible horrible horrid awful dreadful poor lousy gross nasty disgusting yuck yucky yum
    yummy ugh meh blah wow crap crappy garbage trash junk rubbish suck stupid ridiculous pathetic unpleasant
    atrocious abysmal appalling lame mess joke disaster failure fail winner gem masterpiece heaven
    love like enjoy adore hate dislike prefer care appreciate happy unhappy glad pleased satisfied thrilled
    excited disappoint disappointment dissatisfied sad sorry upset annoy shame regret surprise hooked fan
    recommend avoid beware warn thank star rate review reviewer complaint complain problem issue concern
    trouble fault mistake opinion experience negative positive pro con downside drawback lesson
    strange weird odd curious interesting horrendous worthless miserable wrong
    gute guten gutes guter besser beste besten schlecht schlechte schön schöne danke leider probleme
    不错 很好 非常好 满意 很满意 喜欢 推荐 很差 太差 最差 失望 糟糕
"""
# Hedges, links, amounts and times.
GLUE = """
    however though although yet still instead otherwise therefore thus furthermore besides anyway except
    unless whether while since until despite either neither nor else etc vs versus per via plus
    maybe perhaps probably might may must shall ought somewhat somehow kinda sort kind rather quite pretty
    very really just only even too also almost nearly enough much many more most less least few little bit lot
    some any all both each every other another same such own several whole entire half rest main
    something anything nothing everything someone anyone everyone somebody anybody everybody nobody none
    somewhere anywhere nowhere everywhere elsewhere whatever whoever whenever what who whom whose why how when
    where here now again ever always often sometimes usual already once twice soon later ago before after
    during first second third last next previous initial former recent current today yesterday
    tomorrow tonight monday tuesday wednesday thursday friday saturday sunday
    time minute hour day week month year one two three four five six seven eight nine ten zero couple
    up down out off over under away back around through throughout along across between among within upon onto
    above below behind together apart far close near well right sure true real actual likely possible due
    able myself yourself himself herself itself ourselves themselves yes yeah nope oh hey hi hello please
    actually basically honestly frankly simply totally completely absolutely definitely certainly obviously
    clearly apparently especially particularly generally usually mostly mainly slightly fairly highly truly
    extremely greatly overly exactly finally eventually initially originally currently previously recently
    unfortunately fortunately sadly hopefully luckily seriously literally personally supposedly overall
    equally depending http https www
    immer wieder heute gestern morgen jetzt mehr weniger wenig viele vielen einfach wirklich eigentlich
    vielleicht natürlich wohl nichts warum wann wer wo zwei drei erst erste ersten neue neuen bitte hallo
    gegen ohne wegen weiter bereits etwa rund uhr minuten stunde stunden tage woche jahr jahre jahren zeit
    sogar oft ziemlich bisschen obwohl denen vorbei gleich endlich überhaupt trotzdem sonst selbst ganze
    总体 来说 确实 竟然 居然 但是 不过 而且 虽然 因为 所以 非常 比较 根本 简直 千万 最后 终于
"""
# Verbs and nouns that fit any subject.
GENERAL = """
    say said tell told talk speak write wrote written read mention call ask hear heard think thought guess
    suppose assume believe know knew known understand realize realise consider wonder figure decide learn
    hope wish want need expect expectation anticipate mean meant intend try seem appear look sound feel felt
    see saw seen notice note find found discover get got gotten give gave given take took taken make made do
    doing done go going goes went gone come came put let keep kept leave left turn end start begin began
    become became happen cause use using used having bring brought throw threw thrown toss bother manage
    buy bought purchase buyer order product item thing stuff way reason point fact idea example case matter
    part aspect type people person guy compare comparison similar different update edit follow check send sent
    gibt geht gehen kommt kommen machen macht gemacht sagen sagt sagte gesagt lassen lässt steht sehen
"""
# What follows one of these mostly says how something is: "was stale", "very slow".
BEFORE_A_QUALITY = """
    is are was were be been being it's they're too very so really quite pretty rather bit somewhat slightly
    extremely overly totally completely
"""
# In German all nouns have capitals. A name is told by following the first of these more than the second.
BEFORE_A_NAME = "in nach bei ab aus von zwischen richtung und - –"
BEFORE_A_NOUN = "der die das den dem des ein eine einen einem einer im am zum zur vom beim wegen kein keine"
