AWKWARD_LABELS = ["<b>x</b>", "$a$", "[red]", "=1+1", '"&amp;']


def texts(element, path):
    """Return the text of each element that an XPath finds."""
    return [found.text_content() for found in element.xpath(path)]
