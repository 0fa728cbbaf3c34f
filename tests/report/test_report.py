import collections
import csv
import io
import re
import shutil
import statistics
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from helpers import HOSTILE, ROOT, entries_of, mgc, mgc_json, read_csv, read_json, refusal, write_json


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.texts = [], set(), collections.defaultdict(list)
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, text):
        if text.strip():
            self.texts[self.tags[-1]].append(text)


def report(folder, form, *flags):
    return mgc("report", folder, "--format", form, *flags).stdout


def svg_texts(path):
    return [node.text for node in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


def figures(results, vote):
    """Each row's cell, worked out here from results.json."""
    seeds = collections.defaultdict(list)
    for entry in entries_of(read_json(results / "results.json")):
        metrics = entry["segment"] if vote == "segment" else entry["track"][vote]
        seeds[entry["name"], entry["layer"]].append([100 * fold for fold in metrics["accuracy"]["folds"]])
    return {
        row: [statistics.mean(map(figure, folds)) for figure in (statistics.mean, statistics.stdev)]
        for row, folds in seeds.items()
    }


@pytest.mark.parametrize("rule", ["sum", "product"])
def test_the_csv_has_the_papers_columns_and_means_over_seeds(rule, results):
    rows = list(csv.DictReader(io.StringIO(report(results, "csv", "--rule", rule))))
    tests = ["gap_mean", "gap_low", "gap_high", "corrected_p"]
    assert list(rows[0]) == [*read_csv(ROOT / "configs/expected/table1.csv")[0], *tests]
    assert [row["paper_layer"] for row in rows] == ["1", "2", "3"] * 2
    assert [row["name"] for row in rows[::3]] == ["'" + HOSTILE["models"][0], HOSTILE["models"][1]]
    for column, vote in [("segment", "segment"), ("track", rule)]:
        for row, expected in zip(rows, figures(results, vote).values(), strict=True):
            assert [float(row[f"{column}_{part}"]) for part in ("mean", "std")] == pytest.approx(
                expected, abs=6e-4
            )


def test_every_format_marks_the_best(results, tmp_path):
    overall, others = [], []
    for vote in ("segment", "sum"):
        cells = {
            row: (round(mean, 1), f"{mean:.1f} ± {std:.1f}")
            for row, (mean, std) in figures(results, vote).items()
        }
        for (name, _), (mean, text) in cells.items():
            if mean == max(cells.values())[0]:
                overall.append(text)
            elif mean == max(cell for row, cell in cells.items() if row[0] == name)[0]:
                others.append(text)
    assert overall and others
    text, latex = report(results, "text"), report(results, "latex").replace(r"$\pm$", "±")
    markdown = Page(MarkdownIt().enable("table").render(report(results, "md")))
    html = Page(report(results, "html", "--plots", tmp_path))
    cell = r"([\d.]+ ± [\d.]+)"
    for found in (
        re.findall(cell + r" \*\*", text),
        re.findall(r"textbf{" + cell, latex),
        markdown.texts["strong"],
        html.texts["strong"],
    ):
        assert sorted(found) == sorted(overall)
    for found in (
        re.findall(cell + r" \*\s", text),
        re.findall(r"underline{" + cell, latex),
        markdown.texts["em"],
        html.texts["u"],
    ):
        assert sorted(found) == sorted(others)
    assert set(HOSTILE["models"]) <= set(markdown.texts["td"]) & set(html.texts["td"])


def test_the_page_stands_alone_and_names_stay_text(results, tmp_path):
    mgc("report", results, "--out", tmp_path / "report.html")
    text = (tmp_path / "report.html").read_text()
    page, plots = Page(text), sorted((results / "plots").iterdir())
    assert not {"b", "i", "script", "link", "img"} & set(page.tags) and not {"src", "href"} & page.attributes
    assert len(page.texts["h2"]) == 7 and page.tags.count("svg") == len(plots) == 10
    assert all(plot.read_text() in text for plot in plots)
    for plot in plots:
        texts = svg_texts(plot)
        if plot.name.startswith(("confusion", "genre")):
            assert set(HOSTILE["genres"]) <= set(texts)
        if plot.name.startswith("layers"):
            assert set(HOSTILE["models"]) <= set(texts)


def test_the_plots_show_the_figures_of_the_predictions(results, tmp_path):
    name = HOSTILE["models"][1]
    report(results, "text", "--only", name, "--layers", 1, "--plots", tmp_path)
    entries = entries_of(read_json(results / "results.json"))
    runs = [entry["run"] for entry in entries if (entry["name"], entry["layer"]) == (name, "1")]
    rows = [
        {key: cell.lstrip("'") for key, cell in row.items()}
        for run in runs
        for row in read_csv(results / run / "predictions.csv")
    ]
    genres, pairs = sorted(HOSTILE["genres"]), collections.Counter((row["label"], row["sum"]) for row in rows)
    cells = []
    for truth in genres:
        cells += [
            truth,
            *(f"{100 * pairs[truth, guess] / 12:.0f}" for guess in genres if pairs[truth, guess]),
        ]
    assert svg_texts(next(tmp_path.glob("confusion-*")))[: len(cells)] == cells
    misses = collections.Counter(row["track"] for row in rows if row["label"] != row["sum"])
    texts = svg_texts(tmp_path / "missed-tracks.svg")[:-1]
    shown = {track: int(remark.split()[0]) for track, remark in zip(texts[::2], texts[1::2], strict=True)}
    assert (
        shown.items() <= misses.items() and list(shown.values()) == sorted(misses.values(), reverse=True)[:20]
    )


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
@pytest.mark.parametrize("copies", [1, 8, 20])
def test_the_latex_compiles_and_fits_its_pages(copies, results, tmp_path):
    content = read_json(results / "results.json")
    entries = [
        entry | {"name": entry["name"] + "x" * copy}
        for copy in range(copies)
        for entry in entries_of(content)
    ]
    write_json(tmp_path / "results.json", content | {"results": entries})
    mgc("report", tmp_path, "--out", tmp_path / "table.tex")
    (tmp_path / "paper.tex").write_text(r"\documentclass{article}\begin{document}\input{table}\end{document}")
    log = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper"],
        cwd=tmp_path,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert log.returncode == 0 and "too large" not in log.stdout, log.stdout
    assert (
        r"=2+2 \textless{}b\textgreater{}R\&B\textless{}/b\textgreater{} 50\%\_x"
        in (tmp_path / "table.tex").read_text()
    )


def test_a_stored_run_and_other_models_votes_have_reports(tmp_path):
    stored = ROOT / "tests/experiment/released/format-1/run"
    entry = read_json(stored / "results.json")["results"][0]
    (row,) = mgc_json("report", stored)["rows"]
    assert row["segment_mean"] == pytest.approx(100 * entry["segment"]["accuracy"]["mean"])
    assert "Learning curves" in report(stored, "html", "--plots", tmp_path / "plots")

    (tmp_path / "segments.csv").write_text("track,label,a,b\nx,a,0.9,0.1\ny,b,0.6,0.4\n")
    mgc("aggregate", tmp_path / "segments.csv", "--rule", "majority", "--out", tmp_path / "votes")
    assert "no figures under the sum rule" in refusal("report", tmp_path / "votes")
    assert "<td>50.0</td>" in report(tmp_path / "votes", "html", "--rule", "majority")


def test_what_cannot_be_reported_is_refused(results, tmp_path):
    assert "has no results.json" in refusal("report", tmp_path)
    assert "would be overwritten" in refusal("report", results, "--out", results / "results.csv")
    assert "has no layer 7" in refusal("report", results, "--layers", 7)
    write_json(tmp_path / "results.json", {"format": 1, "results": [{"model": "x"}]})
    assert "results.json is not as expected" in refusal("report", tmp_path)
