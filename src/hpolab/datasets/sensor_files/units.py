"""Recognise units, so that numbers in two of them are never mixed. Nothing is converted."""

import re
import unicodedata

_KNOWN = re.compile(
    r"(?:[pnuμmcdhkg]?(?:m|g|s|l|a|v|w|j|n|pa|bar|hz|nm|wh|ah|va|ohm|ω|mol|rad)|t/\w+|[%‰$€£¥]|%rh|°?[cfk]|°|deg|1/\w+"
    r"|psi[ag]?|bar[ag]|m?torr|atm|mmhg|rpm|pp[mb]|db[am]?|sec|min|h|hrs?|in|ft|lb[sf]?|gal|[gl]pm|cfm|sccm|slm|hp|mph|kph|knots?|rps)"
    r"[23]?(?:[/·*]\w+(?:\^\d)?)*"
)
_SAME = {"sec": "s", "hr": "h", "hrs": "h", "deg": "°", "°c": "c", "degc": "c", "°f": "f", "degf": "f", "um": "μm"}
_SAME |= {"seconds": "s", "minutes": "min", "hours": "h", "volt": "v", "volts": "v", "amps": "a", "1/min": "rpm"}
_IN_NAME = re.compile(r"(.*?\S)\s*[(\[]([^()\[\]]+)[)\]]\s*", re.DOTALL)


def canonical(unit: str) -> str:
    """One spelling of each unit. Letter case counts only where it tells mega from milli."""
    bare = re.sub(r"[\s()\[\]]", "", unicodedata.normalize("NFKC", unit.replace("º", "°")))
    return bare if re.fullmatch("M(Pa|W|Wh|V|Hz|J|N|Ω)", bare) else _SAME.get(bare.lower(), bare.lower())


def is_known(text: str) -> bool:
    return bool(_KNOWN.fullmatch(canonical(text).lower()))


def split_name(name: str) -> tuple[str, str]:
    """``Time (min)`` is ``Time`` and ``min``. A name without a unit in brackets has the unit ``""``."""
    match = _IN_NAME.fullmatch(name)
    return (match[1], match[2]) if match and is_known(match[2]) else (name, "")
