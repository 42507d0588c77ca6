import re

import pytest
from harness import REPOSITORY, Factory
from manual import Shell

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]
WITH_EXAMPLES = [
    page for page in PAGES if "```console\n" in page.read_text() and page.stem != "tutorial"
]


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.stem)
def test_a_page_does_what_it_shows(tmp_path, page):
    """Each page starts in a fresh samples/watermark, with the other samples beside it."""
    for name in {"watermark", *re.findall(r"\$ cd \.\./([\w-]+)", page.read_text())}:
        Factory.from_sample(name, tmp_path / "samples" / name)
    assert Shell(tmp_path / "samples" / "watermark", tmp_path).follow(page) > 0


def prose_of(page):
    return re.sub(r"(?ms)^```.*?^```$", "", page.read_text())


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page",
    [*PAGES, REPOSITORY / "CHANGELOG.md", *sorted(REPOSITORY.glob("samples/*/README.md"))],
    ids=lambda page: str(page.relative_to(REPOSITORY)),
)
def test_every_link_leads_somewhere(page):
    broken = []
    for link in re.findall(r"\]\(([^):]+)\)", re.sub(r"`[^`\n]*`", "", prose_of(page))):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(link)
    assert broken == []
