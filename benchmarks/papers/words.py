"""LE-HAM's curated label lists. They start from Min's table 5.3; the rest is model-written."""

_LISTS = {
    "amazon_cat": {
        "baby products": """
            diaper crib stroller pacifier bassinet formula pregnant newborn infant toddler nursery nursing
            breast nipple bib swaddle blanket seat carrier monitor gate potty teething wipes mattress pump
            sippy month highchair onesie
        """,
        "beauty": """
            perfume cream eyeliner blush lipstick eyeshadow skin hair eyebrow nail blackheads shampoo
            conditioner lotion scent fragrance cologne mascara makeup moisturizer polish curl face acne
            wrinkle soap smell brush lip foundation
        """,
        "health personal care": """
            vitamin supplement herbal medicine protein pain wound surgery dentist sore allergy pill capsule
            tablet doctor dose shave razor blade toothbrush teeth weight diet blood knee muscle sleep relief
            massage bandage
        """,
        "toys games": """
            doll skateboard barbie lego robot switch transformers teddy players puzzle play fun kids
            grandson granddaughter figure card board dice train truck blocks birthday christmas stuffed
            plush costume pieces child gift
        """,
    },
    "amazon_fine_food_binary": {
        "great": """
            favorite wonderful perfect satisfaction enjoy delicious yummy fantastic pleasant superior love
            best excellent amazing awesome highly recommend fresh happy tasty glad hooked thank easy smooth
        """,
        "other": """
            mess suck nasty lack weak tasteless disappoint never complaint stale damaged yucky worst
            horrible terrible not bland bad awful okay ok however unfortunately bitter waste return
            expensive artificial threw didn't
        """,
    },
    "imdb": {
        "positive": """
            favorite wonderful perfect enjoy fantastic pleasant superior love best excellent amazing awesome
            great brilliant superb beautiful touching masterpiece gem recommend fun powerful classic
        """,
        "negative": """
            mess suck nasty lack weak disappoint worst horrible terrible bad awful boring dull waste poor
            stupid lame pointless ridiculous avoid annoying unfortunately fails
        """,
    },
    "ag_news_in_imdb": {
        "World": """
            iraq president minister election government troops militants bomb peace palestinian israel
            baghdad gaza rebels nuclear iran afghanistan officials police parliament hostage un leader sudan
        """,
        "Sports": """
            season team coach league cup championship olympic victory win quarterback inning tournament
            football baseball basketball soccer tennis golf medal sox yankees match playoff athens
        """,
        "Business": """
            stocks shares profit oil prices company market quarter earnings sales bank economy investors
            dollar billion percent corp inc airline retailer merger deal jobs crude
        """,
        "Sci/Tech": """
            software internet microsoft computer web online space nasa technology wireless google apple
            linux chip scientists researchers users mobile phone security server intel ibm digital
        """,
    },
}
CURATED = {name: {label: words.split() for label, words in lists.items()} for name, lists in _LISTS.items()}
