"""The words that a rewording may add, drop or swap and still say the same."""

from functools import lru_cache

from ingest.lazy import lazy

# Grammar, and the words with which one marks time. Negations are not among them: they change what is said.
_GRAMMAR = """
    a an the this that these those it its i me my we us our you your they them their there here
    am is are was were be been being has have had having do does did will would shall should can could must
    may might need needs want going let get gets got ll ve re s d m
    and or but so then thus therefore hence because since as if whether when while once which what how why
    of to in on at by for from with about into up out over
    now just still also too again already really actually indeed simply all ok okay alright well right
    hmm wait maybe perhaps probably likely think thinking believe suspect guess seems appears like
    der die das den dem ein eine und ist sind hat habe wurde wurden ich zu
    el la los las un una y es se de del en que le les et est je il ai du o os e
    и в на я что это уже
    تم ثم قد في من إلى إذن الآن
    的 了 着 我 们 是 在 已 经 也 都 就 把 被 要 会 再 先 还 这 那 个 和 并 且 而 所 以 然 后 现 吧 呢"""
GRAMMAR = frozenset(_GRAMMAR.split())

# On each line, words that an agent uses for one another when it speaks of its work.
_SYNONYMS = """
    check verify confirm inspect examine review look validate double-check recheck
    problem issue bug fault trouble defect
    fix repair mend resolve
    change edit modify update adjust alter
    remove delete erase
    make made create build built generate produce assemble prepare
    send sent sending deliver post share submit
    tell told notify inform
    start begin launch
    finish complete done finalize conclude wrap wrapping
    run ran running execute
    fail failure
    handle treat deal
    config configuration settings
    empty blank"""
_AFFIX = lazy(r"(?<=[a-z]{3})(?:ing|ed|es|s|e|ly)$|^\u0627\u0644(?=...)")


@lru_cache(maxsize=4096)
def stem(word: str) -> str:
    """Give a word in small letters, and without an English ending or the Arabic article."""
    word = word.lower()
    return word if word in GRAMMAR else _AFFIX.sub("", word)


MEANINGS = {stem(word): line.split()[0] for line in _SYNONYMS.splitlines() for word in line.split()}


def meaning(word: str) -> str:
    """Give the word that stands for a stem and its synonyms."""
    return MEANINGS.get(word, word)
