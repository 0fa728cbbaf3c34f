import numpy as np
import pytest

from helpers import RULES, entries_of, mgc, mgc_json, read_csv, refusal

GENRES = ["R&B", "=1+1", "blues, old"]


@pytest.fixture
def table():
    random = np.random.default_rng(0)
    rows = [
        (f"t{track}", GENRES[track % 3], random.dirichlet([0.6] * 3).round(6))
        for track in range(60)
        for _ in range(7)
    ]
    return [rows[index] for index in random.permutation(len(rows))]


def write(path, table, separator=",", title="", point="."):
    lines = [["track", "label", *GENRES]]
    lines += [
        [track, label, *[str(value).replace(".", point) for value in row]] for track, label, row in table
    ]
    path.write_text(title + "".join(separator.join(f'"{cell}"' for cell in line) + "\n" for line in lines))
    return path


def test_votes_match_numpy(table, tmp_path):
    results = mgc_json("aggregate", write(tmp_path / "s.csv", table), "--out", tmp_path / "out")["results"][0]
    predictions = read_csv(tmp_path / "out/predictions.csv")
    assert len(predictions) == 60
    for found in predictions:
        segments = np.array([row for track, _, row in table if track == found["track"]])
        first = segments == segments.max(1, keepdims=True)
        totals = [
            first.sum(0),
            segments.sum(0),
            np.log(np.maximum(segments, 1e-12)).sum(0),
            (first * segments).sum(0),
        ]
        for rule, total in zip(RULES, totals, strict=True):
            # The formula keeps its apostrophe, which makes it text in a spreadsheet.
            assert found[rule] == ["R&B", "'=1+1", "blues, old"][np.lexsort((totals[1], total))[-1]]
    assert len({tuple(row[rule] for row in predictions) for rule in RULES}) == 4
    accuracy = np.mean([GENRES[row.argmax()] == label for _, label, row in table])
    assert results["segment"]["accuracy"] == {
        "mean": pytest.approx(accuracy),
        "std": None,
        "folds": [pytest.approx(accuracy)],
    }


def test_a_european_spreadsheet_gives_the_same(table, tmp_path):
    clean = mgc("aggregate", write(tmp_path / "s.csv", table)).stdout
    assert mgc("aggregate", write(tmp_path / "s.csv", table, ";", "\ufeffScores\n\n", ",")).stdout == clean


def test_chosen_rules_folds_and_ties(tmp_path):
    (tmp_path / "s.csv").write_text(
        ",track,label,fold,z,a,Note,time\n0,x,a,1,0.5,0.5,ok,0\n1,y,A,2,0.9,0.1,,7\n"
    )
    entry = entries_of(
        mgc_json("aggregate", tmp_path / "s.csv", "--rule", "Product, sum", "--out", tmp_path)
    )[0]
    assert set(entry["track"]) == {"product", "sum"}
    assert entry["track"]["sum"]["accuracy"]["folds"] == [1, 0]
    assert list(read_csv(tmp_path / "predictions.csv")[0])[5:] == ["product", "sum", "p_a", "p_z"]


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("x,b,0.5,oops\n", 'line 2, column b: "oops" is not a number'),
        ("x,a,1,0\nx,a,0.5,nan\n", "is not a number"),
        ("x,a,2.5,-1\n", "2.5 is not a probability"),
        ("x,a,0.2,0.2\n", "add up to 0.4"),
        ("x,c,0.5,0.5\n", 'the label "c" has no column'),
        ("x,a,0.5,0.5\nx,b,0.5,0.5\n", "line 3: x has the label b here and a above"),
        ("", "no rows"),
    ],
)
def test_bad_segments(rows, words, tmp_path):
    (tmp_path / "s.csv").write_text("track,label,a,b\n" + rows)
    assert words in refusal("aggregate", tmp_path / "s.csv")


def test_neither_a_run_nor_the_input_is_overwritten(table, tmp_path):
    source = write(tmp_path / "predictions.csv", table)
    assert "would be overwritten" in refusal("aggregate", source, "--out", tmp_path)
    (tmp_path / "run/heads").mkdir(parents=True)
    assert "would be overwritten" in refusal("aggregate", source, "--out", tmp_path / "run")
