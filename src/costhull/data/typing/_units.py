"""The units that a number may be written with, and which of them may be the same."""

_CODES = "USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR"
CURRENCY = rf"(?:US|CA|AU|NZ|HK|[ACR])?\p{{Sc}}|{_CODES}|kr\.?|zł|Kč"

_MEANINGS = {
    "$": "USD CAD AUD NZD HKD BRL MXN",
    "US$": "USD",
    "C$": "CAD",
    "CA$": "CAD",
    "A$": "AUD",
    "AU$": "AUD",
    "NZ$": "NZD",
    "HK$": "HKD",
    "R$": "BRL",
    "€": "EUR",
    "£": "GBP",
    "¥": "JPY CNY",
    "￥": "JPY CNY",
    "₹": "INR",
    "kr": "SEK NOK DKK",
    "kr.": "SEK NOK DKK",
    "zł": "PLN",
    "Kč": "CZK",
}


def same_unit(one: str, other: str) -> bool:
    """Tell whether two spellings, such as `$` and `USD`, may stand for one unit."""
    ours, theirs = (set(_MEANINGS.get(unit, unit).split()) for unit in (one, other))
    return not ours.isdisjoint(theirs)
