"""Edits XMP packets. An edit changes no byte but those of the values that it adds or takes away.

Each function raises ValueError rather than lose anything.
"""

import re
from collections.abc import Iterable, Mapping
from xml.dom import minidom
from xml.sax.saxutils import escape

from cbir.core.text import folded
from cbir.metadata.xmp import KEYWORD_LISTS, NAMESPACES, Element, mended, parse, properties, utf8

_START_TAG = re.compile(rb"""<([^\s/>]+)(?:[^>"']|"[^"]*"|'[^']*')*?(/?)>""")
_PACKET = """<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
 {}
</x:xmpmeta>
<?xpacket end="w"?>
"""
EMPTY = _PACKET.format(f'<rdf:RDF xmlns:rdf="{NAMESPACES["rdf"]}">\n </rdf:RDF>').encode()
_ARRAYS = {
    "xmp:Rating": None,
    "dc:description": "Alt",
    "dc:title": "Alt",
    "dc:rights": "Alt",
    "dc:creator": "Seq",
}
_ARRAYS |= {"digiKam:TagsList": "Seq"}
"""These properties are not of the kind rdf:Bag."""
_DESCRIPTIVE = {
    *(NAMESPACES[prefix] for prefix in ("rdf", "dc", "digiKam", "Iptc4xmpCore", "lr", "photoshop", "xmp")),
    "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "http://ns.adobe.com/camera-raw-settings/1.0/",
    "http://ns.adobe.com/xap/1.0/rights/",
    "http://ns.microsoft.com/photo/1.0/",
    "http://ns.microsoft.com/photo/1.2/",
    "http://www.metadataworkinggroup.com/schemas/regions/",
    "http://www.w3.org/2000/xmlns/",
}
"""These namespaces hold what people say of a picture and do to it, and not what a camera records."""
_ADDED = "cbir:added"
"""This property lists the keywords that cbir added, each after its collection's identity and a colon."""


def descriptive_part(data: bytes) -> bytes:
    """Make a sidecar of a file's own packet, without its position or any other record of the camera's."""
    try:
        parse(data := mended(data))
        root = minidom.parseString(data).getElementsByTagNameNS(NAMESPACES["rdf"], "RDF")[0]
        outer = root.parentNode
        while isinstance(outer, minidom.Element):
            for name, value in outer.attributes.items():
                if name.startswith("xmlns") and not root.hasAttribute(name):
                    root.setAttribute(name, value)
            outer = outer.parentNode
        for description in _children(root):
            for attribute in list(description.attributes.values()):
                if attribute.namespaceURI not in _DESCRIPTIVE:
                    description.removeAttribute(attribute.name)
            for each in _children(description):
                if each.namespaceURI not in _DESCRIPTIVE or each.localName == "Thumbnails":
                    description.removeChild(each)
        return _PACKET.format(root.toxml()).encode()
    except ValueError, RecursionError:
        return EMPTY


def _children(element: minidom.Element) -> list[minidom.Element]:
    return [each for each in element.childNodes if isinstance(each, minidom.Element)]


def with_defaults(data: bytes, values: Mapping[str, list[str]]) -> bytes:
    """Give a packet those of some properties that it does not have."""
    for name, items in values.items():
        if name not in properties(root := parse(data := utf8(data))):
            data = _added(data, root, name, items)
    return data


def with_items(data: bytes, name: str, items: Iterable[str]) -> bytes:
    """Add to a list the items that it lacks, whatever their case. A level of a keyword counts as an item."""
    known = _keywords(properties(root := parse(data)), name)
    new: dict[str, str] = {}
    for item in (each for each in items if folded(each) not in known):
        new.setdefault(folded(item), item)
    return _added(data, root, name, list(new.values())) if new else data


def with_keywords(
    data: bytes, keywords: Iterable[str], writer: str, labels: Iterable[str] | None = None
) -> bytes:
    """Add the keywords that a packet lacks, and take away the others that the same `writer` once added.

    Given some `labels`, only keywords among them are taken away. One that was there before stays, as does
    one that a person has since filed in a hierarchy.
    """
    data, wanted = utf8(data), list(keywords)
    held, mark = properties(parse(data)), f"{writer}:"
    ours = {folded(each.removeprefix(mark)) for each in held.get(_ADDED, ()) if each.startswith(mark)}
    withdrawn = (ours if labels is None else ours & set(map(folded, labels))) - set(map(folded, wanted))
    filed = {
        folded(part.strip())
        for name, separator in KEYWORD_LISTS.items()
        for each in held.get(name, ())
        if separator and separator in each and folded(each) not in ours
        for part in each.split(separator)
    }
    known = set().union(*(_keywords(held, name) for name in KEYWORD_LISTS))
    for name, separator in KEYWORD_LISTS.items():
        if name in held or not separator:
            data = _without(with_items(data, name, wanted), name, withdrawn - filed)
    data = with_items(data, _ADDED, [mark + each for each in wanted if folded(each) not in known])
    return _without(data, _ADDED, {folded(mark) + each for each in withdrawn})


def _keywords(held: Mapping[str, list[str]], name: str) -> set[str]:
    separator = KEYWORD_LISTS.get(name) or "\0"
    return {folded(part.strip()) for each in held.get(name, ()) for part in (each, *each.split(separator))}


def _named(root: Element, name: str) -> list[Element]:
    return [each for description in root.children for each in description.children if each.name == name]


def _without(data: bytes, name: str, items: set[str]) -> bytes:
    listed = [
        item for each in _named(parse(data), name) for array in each.children for item in array.children
    ]
    for item in reversed(listed):
        if folded(item.text.strip()) in items:
            data = data[: item.start] + data[data.index(b">", item.end) + 1 :]
    return data


def _added(data: bytes, root: Element, name: str, values: list[str]) -> bytes:
    listed, array = _named(root, name), _ARRAYS.get(name, "Bag")
    if any(name in each.attributes for each in root.children) or (listed and listed[-1].text.strip()):
        raise ValueError(f"its {name} is not a list")
    language = ' xml:lang="x-default"' if array == "Alt" else ""
    items = "".join(f"<rdf:li{language}>{escape(each)}</rdf:li>" for each in values)
    text = f"<rdf:{array}>{items}</rdf:{array}>" if array else escape(values[0])
    if listed and listed[-1].children:
        parent, text = listed[-1].children[0], items
    elif listed:
        parent = listed[-1]
    else:
        prefix = name.partition(":")[0]
        text = f'<{name} xmlns:{prefix}="{NAMESPACES[prefix]}">{text}</{name}>'
        parent = root.children[0] if root.children else root
        text = text if root.children else f'<rdf:Description rdf:about="">{text}</rdf:Description>'
    # The packet may have its own prefix for RDF. Character references suit any encoding.
    rdf = _tag(data, root)[1].removesuffix(b"RDF")
    new = re.sub(rb"(</?)rdf:", rb"\1" + rdf, text.encode("ascii", "xmlcharrefreplace")) + b"\n"
    if (tag := _tag(data, parent))[2]:
        return data[: tag.start(2)] + b">" + new + b"</" + tag[1] + b">" + data[tag.end() :]
    return data[: parent.end] + new + data[parent.end :]


def _tag(data: bytes, element: Element) -> re.Match[bytes]:
    if not (found := _START_TAG.match(data, element.start)):
        raise ValueError("its encoding is not one that cbir writes")
    return found
