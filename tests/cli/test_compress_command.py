"""`compress`, and the other commands on what it makes."""

import pytest


@pytest.fixture(autouse=True)
def _whole(cli):
    cli("train tickets.csv -o whole.tb")


def test_the_agreement_that_it_reports_is_what_predict_gives(cli, folder):
    said = cli("compress whole.tb tickets-test.csv -o small.tb --max-mb 0.003").out
    assert (folder / "small.tb").stat().st_size <= 3000
    whole, small = (cli(f"predict {name}.tb tickets-test.csv").rows for name in ("whole", "small"))
    same = sum(a["predicted"] == b["predicted"] for a, b in zip(whole, small, strict=True))
    assert 20 < same < 40
    assert f"whole model: {same} of 40 texts" in said
    assert f"whole model: {same} of 40 texts" in cli("inspect small.tb").out
    assert cli("inspect small.tb --json").json["agreement"] == {"share": same / 40, "texts": 40}
    cli("evaluate whole.tb small.tb tickets-test.csv")
    cli("explain small.tb", "I was charged twice")


@pytest.mark.parametrize("texts", ["", "tickets.csv"])
def test_without_new_texts_it_gives_no_figure(cli, texts):
    outcome = cli(f"compress whole.tb {texts} -o small.tb")
    assert "not measured" in outcome.out
    assert "texts that are new" in outcome.err


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("learn small.tb tickets-test.csv", "Change the original"),
        ("forget small.tb tickets.csv", "Change the original"),
        ("merge whole.tb small.tb -o whole.tb", "Change the original"),
        ("predict small.tb tickets.csv --precision 0.9", "compressed, use the original"),
        ("compress small.tb -o smaller.tb", "Compress the original"),
        ("compress whole.tb -o whole.tb", "overwrite"),
        ("compress whole.tb -o small.tb --max-mb 0.0001", "Allow it more"),
    ],
)
def test_refusals_change_no_file(cli, folder, line, remedy):
    cli("compress whole.tb -o small.tb")
    before = {path: path.read_bytes() for path in folder.glob("*.tb")}
    assert remedy in cli(line, fails=True).err
    assert {path: path.read_bytes() for path in folder.glob("*.tb")} == before
