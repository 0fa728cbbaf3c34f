"""A table's column that tells the genre without measuring the music is no feature."""

import numpy as np
import pytest

from helpers import accuracy_of, mgc, mgc_json, read_json, write_csv

ROWS = 400
RANDOM = np.random.default_rng(0)
PLACE = RANDOM.choice(420, ROWS, replace=False)  # in a table that was sorted by genre
SPARSE = RANDOM.choice(100_000, ROWS, replace=False)
GENRE = PLACE // 84
COUNT, CODING, FILE = "a count of the rows", "the label in another coding", "a property of the file"


def table_with(folder, columns, genres=GENRE):
    noise = np.random.default_rng(1).standard_normal((ROWS, 3))
    rows = [
        {f"f{column}": value for column, value in enumerate(noise[row])}
        | {name: cells[row] for name, cells in columns.items()}
        | {"genre": f"g{genres[row]}"}
        for row in range(ROWS)
    ]
    return ["train", write_csv(folder / "t.csv", rows), "--head", "tree:depth=5", "--out", folder / "run"]


@pytest.mark.parametrize(
    ("columns", "reason"),
    [
        ({"__index_level_0__": PLACE}, "an unnamed index"),
        ({"Unnamed: 0.1": PLACE, "level_0": PLACE}, "an unnamed index"),
        ({"X": PLACE + 1, "...1": PLACE + 1, "anything": 1000.0 + PLACE}, COUNT),
        ({"scaled": PLACE / 419}, COUNT),
        ({f"g{genre}": (genre == GENRE).astype(int) for genre in range(5)}, CODING),
        ({f"is_{genre}": genre == GENRE for genre in range(5)}, CODING),
        ({f"mark{genre}": np.where(genre == GENRE, "x", "") for genre in range(5)}, CODING),
        ({"y": GENRE, "encoded": GENRE * 0.173 + 0.5}, CODING),
        ({"style": [f"s{place // 28}" for place in PLACE], "code": PLACE // 28}, CODING),
        ({"length": 661_500 + 294 * GENRE + PLACE % 2}, FILE),
        ({"n": 661_500 + 294 * np.minimum(GENRE + PLACE % 2, 3)}, FILE),
        ({"duration": 30 + GENRE / 10 + PLACE % 7 / 100}, FILE),
        ({"file_size": 1e6 * (1 + GENRE) + SPARSE, "Bit rate": 64 * (1 + GENRE) + PLACE % 2}, FILE),
    ],
    ids=lambda value: "+".join(value) if isinstance(value, dict) else "",
)
def test_it_is_left_out_and_named_and_keep_restores_it(columns, reason, tmp_path):
    train = table_with(tmp_path, columns)
    log = mgc(*train).stderr
    results = read_json(tmp_path / "run/results.json")
    assert {results["features"]["uses"][name] for name in columns} == {reason}
    assert f"no feature, {reason}: {next(iter(columns))}" in log
    assert accuracy_of(results) < 0.3
    assert accuracy_of(mgc_json(*train, "--keep", ",".join(columns))) > 0.5


def test_the_index_of_a_small_sample_from_a_large_table(tmp_path):
    uses = mgc_json(*table_with(tmp_path, {"v": SPARSE}, SPARSE // 20_000))["features"]["uses"]
    assert uses["v"] == COUNT


def test_measures_stay_however_well_they_tell_the_genre(tmp_path):
    random = np.random.default_rng(2)
    columns = {
        "centroid": 1000 * GENRE + 30 * random.standard_normal(ROWS),
        "tempo": 60 + 30 * GENRE + random.integers(0, 12, ROWS),
        "duration_ms": 60_000 * (2 + GENRE) + random.integers(0, 90_000, ROWS),
        "year": 1980 + 5 * GENRE + random.integers(0, 9, ROWS),
        "explicit": (GENRE == 2) & (random.random(ROWS) < 0.8),
        "rare": (random.random(ROWS) < 0.02).astype(int),
        "key": random.choice(list("CDEFG"), ROWS),
    }
    uses = mgc_json(*table_with(tmp_path, columns))["features"]["uses"]
    assert {uses[name] for name in columns} == {"number", "boolean", "category"}
