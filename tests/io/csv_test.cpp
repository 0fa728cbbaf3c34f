#include "mgc/io/csv.h"

#include "mgc/core/text.h"
#include "support.h"

namespace mgc {
namespace {

std::vector<Row> read_pairs(const fs::path& path) {
  CsvReader csv(path, {"path", "label"});
  std::vector<Row> rows;
  while (csv.next()) rows.push_back({csv.cell("path"), csv.cell("label")});
  return rows;
}

TEST(Csv, WhatIsWrittenIsReadBack) {
  const Scratch scratch;
  const std::vector<std::string> pieces{"a", ",", ";", "\"", "\n", "\r\n", "=",
                                        "'", "-", "@", " ",  "é",  "\t",   "|"};
  for_seeds(500, [&](Random& random) {
    std::vector<Row> rows(1 + random.below(4), Row(2));
    std::string text = csv_line({"path", "label"});
    for (Row& row : rows) {
      for (std::string& cell : row) {
        for (uint64_t count = random.below(6); count > 0; --count)
          cell += pieces[random.below(pieces.size())];
        cell += 'x';
        cell = std::string(trim(cell));
      }
      text += csv_line(row);
    }
    EXPECT_EQ(read_pairs(scratch.write("t.csv", text)), rows);
  });
}

TEST(Csv, FormulasStayText) {
  EXPECT_EQ(csv_line({"=1+1", "R&B", "@x", "a,b"}), "'=1+1,R&B,'@x,\"a,b\"\n");
}

TEST(Csv, SpreadsheetFormsReadLikeTheCleanOne) {
  const Scratch scratch;
  for (const char* text :
       {"path;label\na.wav;rock\nb c.wav;pop",
        "\xEF\xBB\xBFpath,label\r\na.wav,rock\r\nb c.wav,pop\r\n",
        "My tracks,,\n\n,,\n LABEL , Path ,\nrock,a.wav,\n,,\npop, \"b c.wav\" ,\n\n",
        "sep=\t\n\"path\"\t\"label\"\ra.wav\trock\rb c.wav\tpop\r",
        "path|label\na.wav|rock\npath|label\nb c.wav|pop\n"}) {
    EXPECT_EQ(read_pairs(scratch.write("t.csv", text)),
              (std::vector<Row>{{"a.wav", "rock"}, {"b c.wav", "pop"}}))
        << text;
  }
}

TEST(Csv, AmbiguousFilesAreRefusedWithTheLine) {
  const Scratch scratch;
  const auto reading = [&](std::string_view text) {
    return [&, text] { read_pairs(scratch.write("t.csv", text)); };
  };
  EXPECT_THAT(reading("path,label\n\na,b.wav,rock\n"), refuses_with("line 3 has 3 cells"));
  EXPECT_THAT(reading("path,label\n\"a.wav,rock\nb.wav,pop\n"), refuses_with("line 2: a quote"));
  EXPECT_THAT(reading("path,label,Label\na,b,c\n"), refuses_with("two columns named label"));
  EXPECT_THAT(reading("file,genre\na,b\n"), refuses_with("columns path and label"));
  EXPECT_THAT(reading("path,label\ncaf\xE9.wav,pop\n"), refuses_with("not UTF-8"));
}

}  // namespace
}  // namespace mgc
