//===- FormatTest.cpp - Tests of tables and reports -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Instances.h"
#include "devmem/Packing/Packer.h"
#include "devmem/Packing/Table.h"

#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

using namespace devmem::packing;
using namespace devmem::packing::test;
using namespace std::string_literals;

/// The files in Inputs/v1 are what the first release wrote. Never edit them.
static std::string readSample(const std::string &name) {
  std::ostringstream text;
  text << std::ifstream(INPUTS_DIR "/v1/" + name, std::ios::binary).rdbuf();
  return text.str();
}

/// Returns the table as the tool would write it, or "LINE: message".
static std::string normalize(const std::string &text) {
  auto result = readTable(text);
  if (auto *error = std::get_if<TableError>(&result))
    return std::to_string(error->line) + ": " + error->message;
  const Table &table = std::get<Table>(result);
  std::vector<int64_t> offsets;
  for (const Buffer &buffer : table.buffers)
    offsets.push_back(buffer.fixedOffset.value_or(0));
  return formatTable(table, offsets);
}

static const std::string kHeader = "id,lower,upper,size\n";

TEST(Table, ReadsFilesAsPeopleSaveThem) {
  std::string expected = "id,lower,upper,size,offset\na,0,3,4,0\né,3,9,8,0\n";
  std::string utf16 = "\xFF\xFE";
  for (char c : "id\tlower\tupper\tsize\r\na\t0\t3\t4\r\n\xE9\t3\t9\t8"s)
    utf16 += {c, '\0'};
  for (
      const std::string &text :
      {kHeader + "a,0,3,4\né,3,9,8", utf16,
       "\xEF\xBB\xBFid,lower,upper,size\r\na,0,3,4\r\né,3,9,8\r\n"s,
       "id,lower,upper,size\ra,0,3,4\ré,3,9,8\r"s,
       "sep=;\nID;Lower;UPPER;Size\na;0;3;4,0\né;3;9;8\n"s,
       "My \"plan, size 2,,\n\n,,,\nid,lower,upper,size,\n\na,0,3,4,\n,,,\n# x\n#y, z\né,3,9,8\n \n"s,
       "\"id\", \"lower\" ,upper , size\n\"a\",\" 0\",+3, 4.0\né,\"3\",9,8\n"s,
       "size,note,Buffer ID,end,start\n4,\"x\ny\",a,2,0\n8,,é,8,3\n"s,
       "buffer,begin,upper,size,alignment,hint,gaps,offset\na,0,3,4,,-1,,\né,3,9,8\n"s})
    EXPECT_EQ(normalize(text), expected) << text;
}

TEST(Table, AnIdMayLookLikeAComment) {
  EXPECT_EQ(normalize(kHeader + "#1,0,3,4"),
            "id,lower,upper,size,offset\n#1,0,3,4,0\n");
  EXPECT_EQ(normalize(kHeader + "#1,0"), "2: column 'upper' is empty");
}

TEST(Table, WarnsOfARowOfSums) {
  auto getWarnings = [](const char *row) {
    return std::get<Table>(readTable(kHeader + "a,0,3,4\nb,3,9,8\n" + row))
        .warnings;
  };
  EXPECT_EQ(getWarnings("Total,3,12,12").at(0).line, 4u);
  EXPECT_TRUE(getWarnings("total,3,12,4").empty());
  EXPECT_TRUE(getWarnings("concat,3,12,12").empty());
}

TEST(Table, AnEndColumnMakesGapsInclusive) {
  EXPECT_EQ(normalize("id,start,end,size,gaps\na,-9,9,8,5-6@0:2 -4--2"),
            "id,lower,upper,size,gaps,offset\na,-9,10,8,-4--1 5-7@0:2,0\n");
}

TEST(Table, ErrorsNameTheLineAndTheCause) {
  std::pair<std::string, std::string> cases[] = {
      {"", "1: found no header"},
      {"PK\3\4\0"s, "1: this is not a text file"},
      {"title\nid,lower,size\n", "2: the header has no column 'upper'"},
      {"id,lower,upper,end,size\n",
       "1: the columns 'upper' and 'end' mean the same"},
      {kHeader + "\n\"a\nb\",0,1,1\nc,5,4,1",
       "5: buffer 'c': its lifetime ends before it starts"},
      {"id,start,end,size\na,5,4,1", "2: buffer 'a': its lifetime ends before"},
      {kHeader + "a,0,1,-1", "2: buffer 'a': its size is negative"},
      {kHeader + "a,0,1,9223372036854775808",
       "2: '9223372036854775808' in column 'size' overflows"},
      {kHeader + "a,0,1,9223372036854775807",
       "2: buffer 'a': its size overflows"},
      {kHeader + "a,0,2,2305843009213693952\nb,1,3,1",
       "3: buffer 'b': its size and those"},
      {"id,start,end,size\na,0,9223372036854775807,1",
       "2: '9223372036854775807' in column 'end' overflows"},
      {kHeader + "a,0,1,1.000", "2: '1.000' in column 'size' is not a whole"},
      {kHeader + "a,0,1,1.05E+06",
       "2: '1.05E+06' in column 'size' is not a whole"},
      {kHeader + "a,0,1,1,024", "2: this row has 5 fields"},
      {kHeader + "a,0,1", "2: column 'size' is empty"},
      {kHeader + "\"a,0,1,1\nb,0,1,1", "2: a quote is never closed"},
      {kHeader + "a,0,1,1\n" + kHeader, "3: the header is repeated"},
      {"id,lower,upper,size,gaps\na,0,9,1,3-", "2: the gap '3-' has neither"},
      {"id,lower,upper,size,offset\na,0,2,4,0\nb,5,6,4,0\nc,1,3,4,3",
       "4: buffer 'c': at time 1 its fixed offset makes it overlap buffer 'a' "
       "of line 2"}};
  for (const auto &[text, expected] : cases)
    EXPECT_EQ(normalize(text).substr(0, expected.size()), expected);
}

TEST(Table, MatchesTheFirstRelease) {
  std::string sample = readSample("plan.csv");
  EXPECT_EQ(normalize(sample), sample);
  Table table = std::get<Table>(readTable(sample));
  EXPECT_EQ(table.labels[1].name, "b, \"the second\"");
  EXPECT_EQ(table.buffers[0].gaps[1].windowUpper, 16);
  EXPECT_EQ(pack(table.buffers).height, 160);
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

TEST(Table, SurvivesFuzzing) {
  std::vector<std::string> pieces = {"\xFF\xFE", "end", "9223372036854775807",
                                     "2305843009213693952"};
  for (char c : ",;\"\n\r-@: #07\xC2\0"s)
    pieces.emplace_back(1, c);
  std::string sample = readSample("plan.csv");
  Dice dice(1);
  int numRead = 0;
  for (int round = 0; round < 20000; ++round) {
    std::string text = sample;
    for (int64_t edits = dice.between(1, 3); edits; --edits)
      text.replace(dice.between(0, text.size()), dice.between(0, 3),
                   pieces[dice.between(0, std::size(pieces) - 1)]);
    numRead += std::holds_alternative<Table>(readTable(text));
    LLVMFuzzerTestOneInput(reinterpret_cast<const uint8_t *>(text.data()),
                           text.size());
  }
  EXPECT_GT(numRead, 1000);
}

static Report makeReport() {
  ArenaReport arena{
      "forward",
      "model.mlir:3:1",
      "device 0",
      {{0, 4, 64, 64, {}, {}, {{1, 3, 0, 16}}}, {1, 3, 100, 1, 64}},
      {{"%0", "model.mlir:4:8"}, {"%1", "model.mlir:5:8"}},
      {0, 64},
      164,
      116,
      true,
      "drawn with %n = 8"};
  return {{arena},
          {{"forward", "%2", "model.mlir:9:8", 32, "it is returned"},
           {"main", "%3", "model.mlir:20:8", {}, "its address is taken"}}};
}

static std::string format(const Report &report, ReportFormat format) {
  std::ostringstream text;
  writeReport(report, format, text);
  return text.str();
}

TEST(Report, MatchesTheFirstRelease) {
  EXPECT_EQ(format(makeReport(), ReportFormat::Json),
            readSample("report.json"));
  EXPECT_EQ(format(makeReport(), ReportFormat::Csv), readSample("report.csv"));
  std::string json = readSample("report.json");
  json.back() = '<';
  EXPECT_NE(format(makeReport(), ReportFormat::Html).find(json),
            std::string::npos);
}

TEST(Report, TextStaysText) {
  Report report{
      {},
      {{"=1+1", "</script><!--\"\\\n", "\xFF\xED\xA0\x80é", {}, "{{report}}"}}};
  EXPECT_NE(format(report, ReportFormat::Html)
                .find(R"("name": "\u003c/script>\u003c!--\"\\\u000a", )"
                      R"("location": "\ufffd\ufffd\ufffd\ufffdé")"),
            std::string::npos);
  EXPECT_NE(format(report, ReportFormat::Csv)
                .find("\n'=1+1,,,,,\"</script><!--\"\"\\\n\","),
            std::string::npos);
}

TEST(Report, TheFormatFollowsTheName) {
  EXPECT_EQ(getReportFormat("a.b/Plan.JSON"), ReportFormat::Json);
  EXPECT_EQ(getReportFormat("plan.Html"), ReportFormat::Html);
  EXPECT_EQ(getReportFormat("plan.csv"), ReportFormat::Csv);
  EXPECT_EQ(getReportFormat("csv"), std::nullopt);
  EXPECT_EQ(getReportFormat("a.csv/plan"), std::nullopt);
  EXPECT_EQ(writeReportFile({}, INPUTS_DIR "/none/plan.json"),
            "cannot write '" INPUTS_DIR
            "/none/plan.json': No such file or directory");
}
