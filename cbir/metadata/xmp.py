"""XMP packets: reading their properties, and adding keywords without changing any other byte."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from xml.parsers import expat
from xml.sax.saxutils import escape

from cbir.core.text import folded

NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "xml": "http://www.w3.org/XML/1998/namespace",
    "xmp": "http://ns.adobe.com/xap/1.0/",
}
KEYWORD_LISTS = {"dc:subject": None, "lr:hierarchicalSubject": "|", "digiKam:TagsList": "/"}
"""Each with what parts the levels of a keyword in it. A program that finds its own list reads no other."""
_PREFIXES = {uri: prefix for prefix, uri in NAMESPACES.items()}
_CONTROLS = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_START_TAG = re.compile(rb"""<([^\s/>]+)(?:[^>"']|"[^"]*"|'[^']*')*?(/?)>""")
_RDF = f'xmlns:rdf="{NAMESPACES["rdf"]}"'
_EMPTY = f"""<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF {_RDF}>
 </rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>
""".encode()


@dataclass
class _Element:
    """`start` and `end` are where its tags begin, in bytes."""

    name: str
    attributes: dict[str, str]
    start: int
    end: int = 0
    text: str = ""
    children: list[_Element] = field(default_factory=list)


def _short(name: str) -> str:
    uri, _, local = name.rpartition(" ")
    return f"{_PREFIXES.get(uri, '')}:{local}"


def _parse(data: bytes) -> _Element:
    """The rdf:RDF element. Raises ValueError if there is none, or the XML is malformed."""
    parser, stack, roots = expat.ParserCreate(namespace_separator=" "), [_Element("", {}, 0)], []

    def start(name: str, attributes: dict[str, str]) -> None:
        element = _Element(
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


def _utf8(data: bytes) -> bytes:
    if not data.startswith((b"\xff\xfe", b"\xfe\xff")):
        return data
    return re.sub(r"^<\?xml [^>]*>", "", data.decode("utf-16")).encode()


def _properties(root: _Element) -> Iterator[tuple[str, list[str]]]:
    for description in root.children:
        yield from ((name, [value]) for name, value in description.attributes.items())
        for each in description.children:
            items = [item for array in each.children for item in array.children] if each.children else [each]
            items.sort(key=lambda item: item.attributes.get("xml:lang") != "x-default")
            yield each.name, [item.text for item in items]


def read(data: bytes) -> dict[str, list[str]]:
    """The values of each property, by a name such as "dc:subject". A malformed packet has none."""
    try:
        data = _CONTROLS.sub(b"", _utf8(data)).strip()
        if not re.match(rb"<\?xml [^>]*encoding=.(?!utf-8)", data, re.IGNORECASE):
            data = data.decode(errors="replace").encode()
        return dict(_properties(_parse(data))) if data else {}
    except ValueError:
        return {}


def with_keywords(data: bytes, keywords: Iterable[str]) -> bytes:
    """A packet, or a new one, with those added that it lacks. Raises ValueError rather than lose anything."""
    data, wanted = _utf8(data) if data.strip() else _EMPTY, list(keywords)
    for name, separator in KEYWORD_LISTS.items():
        held = dict(_properties(root := _parse(data))).get(name)
        if held is None and separator:
            continue
        known = {
            folded(part.strip()) for each in held or () for part in (each, *each.split(separator or "\0"))
        }
        if new := {folded(each): each for each in wanted if folded(each) not in known}:
            data = _added(
                data, root, name, "".join(f"<rdf:li>{escape(each)}</rdf:li>" for each in new.values())
            )
    _parse(data)
    return data


def _added(data: bytes, root: _Element, name: str, items: str) -> bytes:
    if any(name in description.attributes for description in root.children):
        raise ValueError(f"its {name} is not a list")
    listed = [each for description in root.children for each in description.children if each.name == name]
    if listed and listed[-1].text.strip():
        raise ValueError(f"its {name} is not a list")
    if listed and listed[-1].children:
        parent, text = listed[-1].children[0], items
    elif listed:
        parent, text = listed[-1], f"<rdf:Bag>{items}</rdf:Bag>"
    else:
        text = f'<dc:subject xmlns:dc="{NAMESPACES["dc"]}"><rdf:Bag>{items}</rdf:Bag></dc:subject>'
        parent = root.children[0] if root.children else root
        text = text if root.children else f'<rdf:Description rdf:about="">{text}</rdf:Description>'
    # Under whatever prefix this packet has for RDF. Character references suit any encoding.
    prefix = _tag(data, root)[1].removesuffix(b"RDF")
    new = re.sub(rb"(</?)rdf:", rb"\1" + prefix, text.encode("ascii", "xmlcharrefreplace")) + b"\n"
    if (tag := _tag(data, parent))[2]:
        return data[: tag.start(2)] + b">" + new + b"</" + tag[1] + b">" + data[tag.end() :]
    return data[: parent.end] + new + data[parent.end :]


def _tag(data: bytes, element: _Element) -> re.Match[bytes]:
    if not (found := _START_TAG.match(data, element.start)):
        raise ValueError("its encoding is not one that cbir writes")
    return found
