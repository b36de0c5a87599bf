"""Broad subjects, as names for groups whose texts never say them: a match report does not say "sports".

The list is model-written. A subject is used only where the encoder finds it closer than the texts' phrases.
"""

from collections.abc import Iterable

import numpy as np

from keysift.core.arrays import Array

LEAST_CLOSENESS = 0.1  # a mean cosine, less that to the small words
LEAST_LEAD = 2.45  # in standard deviations of all the subjects' closeness
MOST_GROUPS = 2  # a subject that fits more is that of the whole pile, as "travel" is of an airline's mail

# In English and in German.
_SUBJECTS = """
    world news=Weltgeschehen, politics=Politik, elections=Wahlen, war and conflict=Krieg und Konflikte,
    crime=Kriminalität, law and government=Recht und Staat, migration=Migration, accidents=Unfälle,
    business news=Wirtschaft, economy and markets=Konjunktur und Börse, personal finance=Finanzen,
    jobs and careers=Arbeit und Beruf, real estate=Immobilien, energy=Energie, agriculture=Landwirtschaft,
    technology=Technik, software=Software, computer hardware=Computer, consumer electronics=Elektronik,
    programming=Programmierung, computer security=IT-Sicherheit, science=Wissenschaft, space=Raumfahrt,
    environment=Umwelt, weather=Wetter, medicine=Medizin, health and fitness=Gesundheit, education=Bildung,
    religion=Religion, philosophy=Philosophie, history=Geschichte, family=Familie, sports=Sport,
    team sports=Mannschaftssport, music=Musik, films=Filme, television=Fernsehen, books=Bücher, art=Kunst,
    video games=Videospiele, celebrities=Prominente, events=Veranstaltungen, travel=Reisen, hotels=Hotels,
    restaurants=Restaurants, cars and vehicles=Fahrzeuge, public transport=Nahverkehr,
    food and drink=Essen und Trinken, clothing=Kleidung, beauty products=Kosmetik, baby products=Babyartikel,
    toys=Spielzeug, pet supplies=Tierbedarf, furniture=Möbel, household goods=Haushaltswaren,
    gardening=Garten, tools=Werkzeug, customer service=Kundenservice, billing=Abrechnung,
    shipping and delivery=Versand und Lieferung, returns and refunds=Rückgabe und Erstattung,
    product quality=Produktqualität, login problems=Anmeldeprobleme, delays=Verspätungen,
    feature requests=Funktionswünsche, installation=Installation, documentation=Dokumentation,
    advertising=Werbung, company news=Unternehmen
"""
_PAIRS = [entry.strip().split("=") for entry in _SUBJECTS.split(",")]
SUBJECTS = {"en": [english for english, _ in _PAIRS], "de": [german for _, german in _PAIRS]}


def _stands_out(closeness: Array) -> Array:
    return np.asarray(closeness > closeness.mean() + LEAST_LEAD * closeness.std())


def _fitting(subjects: Array, keywords: Array, small_words: Array) -> Array:
    """Some subjects are close to any word at all, so each must stand out beyond the small words too."""
    if not (len(subjects) and len(keywords) and len(small_words)):
        return np.zeros(0, np.int64)
    closeness = subjects @ keywords.mean(0)
    beyond_small = closeness - subjects @ small_words.mean(0)
    return np.flatnonzero(
        _stands_out(closeness) & _stands_out(beyond_small) & (beyond_small >= LEAST_CLOSENESS)
    )


def fitting_subjects(subjects: Array, keywords: Iterable[Array], small_words: Array) -> list[Array]:
    """For each group, the subjects that stand out as close to its keywords. All are given as vectors."""
    found = [_fitting(subjects, own, small_words) for own in keywords]
    groups_fitted = np.bincount(np.concatenate(found), minlength=len(subjects))
    return [fitting[groups_fitted[fitting] <= MOST_GROUPS] for fitting in found]
