"""The words that decide whether a dot ends a sentence. These lists are part of the model format."""

TITLE = 1  # a dot after it never ends a sentence
SHORT_FORM = 2  # a dot after it ends one only before a STARTER
LAST_ITEM = 4  # a dot after it ends one before any capital
BEFORE_NUMBER = 8  # an ordinary word, except before a number: "no. 5"
STARTER = 16  # when capitalised, nearly always the first word of a sentence
ADDRESS_END = 32  # follows the dot in a host or file name
BEFORE_ORDINAL = 64  # German: "am 3. Tag"
MONTH = 128  # German: "3. Oktober"

ROLES = {
    TITLE: """
        mr mrs ms messrs dr drs prof rev hon gov lt sgt capt cpl maj cmdr adm pres supt vs cf viz approx mt ps
        bzw ca ggf inkl zzgl evtl vgl bspw sog bzgl hr frl dipl ing gem exkl
        mme mlle mmes env av bd chap
        sra srta dra lic ej aprox avda ud uds ee sres dña
        ул пр им проф акад доц тов напр стр рис кв пер обл пос св гр англ лат
    """,
    SHORT_FORM: """
        st jr sr inc ltd corp co bros dept univ assn ave blvd rd ft gen sen rep col esq est ext ph al eg ie
        jan feb apr jun jul aug sep sept oct nov dec tue tues thu thurs fri calif fla oz lb lbs hrs yrs
        misc esp incl govt appt asst mfg pvt pkg tbsp tsp sq fr pp
        str mio mrd tel abs jh bsp std okt dez allg
        janv févr avr juil déc apr éd
        uu pág págs núm dto cía
        руб коп тыс млн млрд гг вв см км кг мин сек шт ок чел
    """,
    LAST_ITEM: "etc usw usf др",
    BEFORE_NUMBER: "no nos nr vol fig figs art sec ch op max min mar rs ref tab abb kap cap ver pg para",
    STARTER: """
        the this that these those it it's i i'm i've i'll we he she they you there but however so in on if
        when what why how my our his her their then a an and as after for please thanks also yet now
        der die das ein eine er sie es wir ich aber dann danach doch dies diese
        le la les il ils elle elles nous je ce cette mais c' l' un une
        el los las yo pero esto esta este ella ellos
        он она они оно мы я это но в на там потом затем однако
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
}
