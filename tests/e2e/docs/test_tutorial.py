import re
from xml.etree import ElementTree

from harness import REPOSITORY, Factory
from manual import Shell


def test_the_tutorial_does_what_it_shows(tmp_path):
    Factory.from_sample("watermark", tmp_path / "weir" / "samples" / "watermark")
    shell = Shell(tmp_path / "weir", tmp_path)
    assert shell.follow(REPOSITORY / "docs" / "tutorial.md") > 9

    workflow = (shell.folder / ".github" / "workflows" / "factory.yml").read_text()
    steps = re.findall(r"- run: (weir .*)", workflow)
    assert len(steps) == 3
    for step in steps:
        shell.run(step)
    results = ElementTree.parse(shell.folder / "results.xml").getroot()
    assert [results.get(count) for count in ("tests", "failures", "errors")] == ["2", "0", "0"]
