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
