"""Tell a request from the markers, templates and small talk around it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection

from ingest.lazy import lazy
from ingest.trace.unknown import is_redacted, with_images_as
from insights.detectors.repeated_ask.filler import FILLER, SHIPPING, UNSPACED_FILLER

# Shared text that is shorter than this is how a person phrases a request, not a template.
TEMPLATE_CHARACTERS = 160
# In scripts without spaces, about this many characters make a word.
CHARACTERS_IN_A_WORD = 2
COMPARED_CHARACTERS = 600  # a request is stated early; what follows is mostly pasted material
SENTENCE_WORDS = 3  # fewer are as short as any command that could replace them
# With so many telling words for each unknown one, a request is the same whatever that one was.
WORDS_FOR_AN_UNKNOWN = 5

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_UNSPACED_TEXT = lazy(f"[{_UNSPACED}]+")
# Python does not count combining marks as word characters, and Indic scripts and Thai are full of them.
_WORD = lazy(f"[\\w\u0300-\u036f\u0900-\u0963\u0966-\u0dff{_UNSPACED}]+")
_ASCII_WORD = lazy(r"[!-~]+")
_ID = lazy(r"\b(?=[a-f]{0,40}\d)[\da-f]{7,}\b|\d+")
_DIGIT = lazy(r"\d")
# An address or a path is long enough to outweigh what is asked about it, so only its last word counts.
_PLACE = lazy(r"(?<![!-~])(?=[!-~]{0,200}/[!-~]{0,200}/)[!-~]+")
_PLACE_WORD = lazy(r"(?<![.a-z])[a-z_-]{2,}")
_FILE = lazy(r"(?:~?/|[A-Za-z]:\\)[^\n.]*\.\w+")  # all that differs between some filled-in templates
SENTENCE_END = lazy(r"\n|(?<=[.!?]) |(?<=[.!?][\"”’]) |(?<=[。！？])")
# Manners make two different requests look alike, and one request look like two.
_COURTESY = lazy(r"\b(?:(?:hi|hello|hey)(?: there)?|please|thanks|thank you)\b ?")
# Agents put these among a person's words, and their names hold a hyphen or underscore, unlike HTML's.
_INJECTED = lazy(
    r"<((?:system|command|local|ide|bash|task|user|environment|turn)[-_](?!query|request)[\w-]+)>"
)
_ATTACHMENT = lazy(r"\[(?:Image|Pasted|Request interrupted)[^\]\n]{0,300}\]")
# An address that was pasted, as some agents write it.
_LINK = lazy(r"\[[^\[\]\n]{1,300}\]\((https?://[^\s()]{1,300})\)")
# A terminal's marks: what follows is output, which is alike whatever is asked.
_PASTED = lazy("[❯⏺⎿]")
_TAG_LINE = lazy(r"^(?:</?[\w-]+>|\[\[ ## \w+ ## \]\])$", re.MULTILINE)
# A command (which is a saved request already), a shell escape, or one bracketed or shouted token.
_NOT_TYPED = lazy(r"[/$][a-z][\w:-]*(?:\s|$)|![a-z ]|\[[^\]]*\]$|#{2,}[\w -]+#{2,}$")
_RESUMED = ("This session is being continued from", "Caveat: The messages below")


def typed(prompt: str) -> str:
    """Remove from a prompt what an agent adds to it. Empty if nothing else is there."""
    if "<command-name>" in prompt or prompt.startswith(_RESUMED):
        return ""
    kept, position = [], 0
    while opening := _INJECTED.search(prompt, position):
        kept.append(prompt[position : opening.start()])
        closing = f"</{opening[1]}>"
        end = prompt.find(closing, opening.end())
        position = len(prompt) if end < 0 else end + len(closing)
    text = with_images_as("", "".join(kept) + prompt[position:])
    text = _ATTACHMENT.sub("", _LINK.sub(r"\1", text))
    text = (_TAG_LINE.sub("", text) if "<" in text or "[[" in text else text).strip()
    return "" if _NOT_TYPED.match(text) else text


def plain(text: str) -> str:
    """Reduce text to lower-case words, with every number and id the same."""
    text = unicodedata.normalize("NFKC", text).casefold().replace("'", "").replace("’", "")
    if text.count("/") > 1:
        text = _PLACE.sub(lambda place: "".join(_PLACE_WORD.findall(place[0])[-1:]), text)
    return " ".join(_WORD.findall(_ID.sub("0", text) if _DIGIT.search(text) else text))


def gist(request: str) -> str:
    """Reduce a request to the words that are compared. Empty if too much of it is unknown."""
    request, unknown = _known_part(_PASTED.split(request[:COMPARED_CHARACTERS])[0])
    words = "" if _FILE.fullmatch(request.strip()) else plain(request)
    if unknown and _telling_words(words) < WORDS_FOR_AN_UNKNOWN * unknown:
        return ""
    if not set(words.split()) - FILLER - SHIPPING:
        return ""
    return _COURTESY.sub("", words).strip() if has_content(words, opens_run=True) else ""


def _known_part(text: str) -> tuple[str, int]:
    """Remove each word or path that holds a publisher's mark, and count them."""
    if not is_redacted(text):
        return text, 0
    unknown = sum(map(is_redacted, _ASCII_WORD.findall(text)))
    return _ASCII_WORD.sub(lambda word: "" if is_redacted(word[0]) else word[0], text), unknown


def has_content(words: str, *, opens_run: bool = False) -> bool:
    """Whether plain text says what is wanted, rather than to go on with something said before.

    That takes two telling words. One will do in a sentence that opens a run, where nothing was said before.
    """
    telling = _telling_words(words)
    if telling == 1 and opens_run:
        return len(_UNSPACED_TEXT.sub(" ", words).split()) >= SENTENCE_WORDS
    return telling > 1


def _telling_words(words: str) -> int:
    spaced = _UNSPACED_TEXT.sub(" ", words).split()
    unspaced = UNSPACED_FILLER.sub("", "".join(_UNSPACED_TEXT.findall(words)))
    return len({word for word in spaced if len(word) > 1} - FILLER) + len(unspaced) // CHARACTERS_IN_A_WORD


def without_templates(prompts: Collection[str]) -> dict[str, str]:
    """Remove from each distinct prompt the long text that it shares with prompts about other things.

    A prompt's own sentences are its rarest ones. Those in twice as many prompts are the template.
    """
    long = [prompt for prompt in prompts if len(prompt) > TEMPLATE_CHARACTERS]
    holders = Counter(sentence for prompt in long for sentence in set(SENTENCE_END.split(prompt)))
    own = {prompt: prompt for prompt in prompts}
    for prompt in long:
        sentences = [sentence for sentence in SENTENCE_END.split(prompt) if sentence.strip()]
        if sum(len(each) for each in sentences if holders[each] > 1) < TEMPLATE_CHARACTERS:
            continue
        by_rarity = sorted(sentences, key=holders.__getitem__)
        rarest = next((holders[each] for each in by_rarity if has_content(plain(each))), len(long))
        if sum(len(each) for each in sentences if holders[each] >= 2 * rarest) >= TEMPLATE_CHARACTERS:
            own[prompt] = "\n".join(each for each in sentences if holders[each] < 2 * rarest)
    return own
