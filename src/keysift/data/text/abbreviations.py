"""The words that decide whether a dot ends a sentence."""

TITLE = 1  # a dot after it never ends a sentence
SHORT_FORM = 2  # a dot after it ends one only before a STARTER
LAST_ITEM = 4  # a dot after it ends one before any capital
BEFORE_NUMBER = 8  # an ordinary word, except before a number: "no. 5"
STARTER = 16  # when capitalised, nearly always the first word of a sentence
ADDRESS_END = 32  # follows the dot in a host or file name
BEFORE_ORDINAL = 64  # German: "am 3. Tag"
MONTH = 128  # German: "3. Oktober"
LAST_WORD = 256  # of one letter, yet no initial: Hindi verbs
QUOTATIVE = 512  # Japanese: ties a quotation to the rest of its sentence
MODULE = 1024  # stands before a dot in code: "tf.Tensor"
CLOCK = 2048  # follows a time of day: "10:02 PM"

ROLES = {
    TITLE: """
        mr mrs ms messrs dr drs prof rev hon gov lt sgt capt cpl maj cmdr adm pres supt vs cf viz approx mt ps
        bzw ggf inkl zzgl evtl vgl bspw sog bzgl frl dipl exkl
        mme mlle mmes
        sra srta dra lic ej aprox avda ee sres dña
        ул проф акад доц тов напр пер пос св англ лат
    """,
    SHORT_FORM: """
        st jr sr inc ltd corp co bros dept univ assn ave blvd rd ft gen sen rep col esq est ext ph al eg ie
        jan feb apr jun jul aug sep sept oct nov dec tue tues thu thurs fri calif fla oz lb lbs hrs yrs
        misc esp incl govt appt asst mfg pvt pkg tbsp tsp sq fr pp
        str mio mrd tel abs jh bsp std okt dez allg ca hr ing
        janv févr avr juil déc apr éd env av bd
        uu pág págs núm dto cía
        пр им обл гр см
    """,
    LAST_ITEM: "etc usw usf ex ud uds др руб коп тыс млн млрд гг вв км кг мин сек шт чел кв",
    BEFORE_NUMBER: """
        no nos nr vol fig figs art sec ch chap op max min mar rs ref tab abb kap cap ver pg para стр рис ок
    """,
    STARTER: """
        the this that these those it it's i i'm i've i'll we he she they you there but however so in on if
        when what why how my our his her their then a an and as after for please thanks also yet now
        der die das ein eine er sie es wir ich aber dann danach doch dies diese
        le la les il ils elle elles nous je ce cette mais c' l' un une
        el los las yo pero esto esta este ella ellos
        он она они оно мы я это но в на там потом затем однако всё все очень если когда спасибо
    """,
    ADDRESS_END: """
        com org net edu gov mil io co uk de fr ru cn jp au ca nl br eu ch pl info biz html htm php asp aspx js
        py txt pdf doc docx xls xlsx ppt pptx csv json xml jpg jpeg png gif exe dll zip gz tar mp3 mp4 wav ini
    """,
    BEFORE_ORDINAL: "am im zum zur vom beim der die das dem den des ins ihr ihre ihren sein seine seinen",
    MONTH: """
        januar februar märz april mai juni juli august september oktober november dezember jahrhundert
        jahrhunderts jan feb okt dez
    """,
    LAST_WORD: "है हैं था थी थीं थे हूँ हूं हो",
    QUOTATIVE: "と っ",
    MODULE: """
        tf np pd pl nn os io re cv cv2 plt sns sys jax jnp torch keras tensorflow numpy pandas scipy sklearn
        matplotlib django flask asyncio pathlib typing datetime json urllib self cls java javax react vue
        vscode lodash jquery fmt http
    """,
    CLOCK: "am pm a p m h uhr utc gmt",
}
