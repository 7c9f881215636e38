"""Reads the properties of XMP packets."""

import re
from dataclasses import dataclass, field
from xml.parsers import expat

NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "cbir": "urn:cbir:xmp:1.0/",
    "dc": "http://purl.org/dc/elements/1.1/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "drone-dji": "http://www.dji.com/drone-dji/1.0/",
    "exifEX": "http://cipa.jp/exif/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "xml": "http://www.w3.org/XML/1998/namespace",
    "xmp": "http://ns.adobe.com/xap/1.0/",
}
KEYWORD_LISTS = {"dc:subject": None, "lr:hierarchicalSubject": "|", "digiKam:TagsList": "/"}
"""Each list has its own mark between a keyword's levels. A program that finds its own list reads no other."""
_PREFIXES = {uri: prefix for prefix, uri in NAMESPACES.items()}
_CONTROLS = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")


@dataclass
class Element:
    """`start` and `end` are where its tags begin, in bytes."""

    name: str
    attributes: dict[str, str]
    start: int
    end: int = 0
    text: str = ""
    children: list[Element] = field(default_factory=list)


def _short(name: str) -> str:
    uri, _, local = name.rpartition(" ")
    return f"{_PREFIXES.get(uri, '')}:{local}"


def parse(data: bytes) -> Element:
    """Return the rdf:RDF element. Raises ValueError if there is none, or the XML is malformed."""
    parser, stack, roots = expat.ParserCreate(namespace_separator=" "), [Element("", {}, 0)], []

    def start(name: str, attributes: dict[str, str]) -> None:
        element = Element(
            _short(name), {_short(k): v for k, v in attributes.items()}, parser.CurrentByteIndex
        )
        stack[-1].children.append(element)
        stack.append(element)
        if element.name == "rdf:RDF":
            roots.append(element)

    def end(name: str) -> None:
        stack.pop().end = parser.CurrentByteIndex

    def text(part: str) -> None:
        stack[-1].text += part

    def refuse(*declared: object) -> None:
        raise ValueError("it declares entities")

    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, text
    parser.EntityDeclHandler, parser.buffer_text = refuse, True
    try:
        parser.Parse(data, True)
    except (expat.ExpatError, LookupError) as error:
        raise ValueError("it is not well-formed XML") from error
    if not roots:
        raise ValueError("it is not XMP")
    return roots[0]


def utf8(data: bytes) -> bytes:
    if not data.startswith((b"\xff\xfe", b"\xfe\xff")):
        return data
    return re.sub(r"^<\?xml [^>]*>", "", data.decode("utf-16")).encode()


def properties(root: Element) -> dict[str, list[str]]:
    """Return the values of each property, by a name such as "dc:subject"."""
    found: dict[str, list[str]] = {}
    for description in root.children:
        found |= {name: [value] for name, value in description.attributes.items()}
        for each in description.children:
            items = [item for array in each.children for item in array.children] if each.children else [each]
            items.sort(key=lambda item: item.attributes.get("xml:lang") != "x-default")
            found[each.name] = [item.text for item in items]
    return found


def mended(data: bytes) -> bytes:
    """Replace the control characters and stray bytes that some programs leave in a packet."""
    data = _CONTROLS.sub(b"", utf8(data)).strip()
    if re.match(rb"<\?xml [^>]*encoding=.(?!utf-8)", data, re.IGNORECASE):
        return data
    return data.decode(errors="replace").encode()


def read(data: bytes) -> dict[str, list[str]]:
    """Return a packet's properties. A malformed packet has none."""
    try:
        return properties(parse(mended(data))) if data else {}
    except ValueError:
        return {}
