"""Class names as plain words, for a network that reads them."""

import re

#: Datasets run these onto the word before: `livingroom`, `MITtallbuilding`, `clothingstore`.
_ENDINGS = "room|store|shop|office|building|city|country|studio|salon|cellar|theater|station|inside|cell|mall"
#: Words with such an ending that English writes as one.
_WHOLE = re.compile(
    r"(bed|bath|ball|class|court|dark|play|rest|show|store|sun|work|mush)room"
    r"|(book|drug)store|(work|book|pawn|barber)shop|amphitheater|workstation|electricity"
)
_QUALIFIERS = ("indoor", "outdoor", "interior", "exterior")


def plain_name(label: str) -> str:
    """A folder's name as words.

    >>> [plain_name(name) for name in ("MITinsidecity", "LivingRoom", "/s/swimming_pool/indoor", "bedroom")]
    ['inside city', 'living room', 'indoor swimming pool', 'bedroom']
    """
    name = re.sub(r"^/?[a-z]/|^(MIT|CAL|PAR)(?=[a-z]{3})", "", label)  # Places' letter, or 15-Scene's source
    parts = name.strip("/").split("/")
    parts = [parts[-1], *parts[:-1]] if parts[-1] in _QUALIFIERS else parts
    words = re.split(r"[\s_\-]+|(?<=[a-z])(?=[A-Z])", " ".join(parts))
    split = [
        w if _WHOLE.fullmatch(w) else re.sub(rf"(?<=\w{{3}})({_ENDINGS})$", r" \1", w)
        for w in map(str.lower, words)
    ]
    return " ".join(filter(None, split)) or label
