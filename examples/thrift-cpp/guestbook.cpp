// Signs a guest book through HBase's Thrift2 service, then prints everyone's entries.

#include <thrift/protocol/TCompactProtocol.h>
#include <thrift/transport/TBufferTransports.h>
#include <thrift/transport/TSocket.h>

#include <chrono>
#include <cstdio>
#include <stdexcept>
#include <thread>
#include <tuple>

#include "THBaseService.h"

using namespace apache::hadoop::hbase::thrift2;
using namespace apache::thrift;

// The service has a set of these, and Thrift's compiler leaves their order to the application.
bool TServerName::operator<(const TServerName& other) const {
  return std::tie(hostName, port, startCode) <
         std::tie(other.hostName, other.port, other.startCode);
}

namespace {

const std::string kTable = "guestbook";
const std::string kPrefix("\xFF\x00", 2);

void create_table(THBaseServiceClient& client) {
  TTableDescriptor table;
  table.tableName.qualifier = kTable;
  std::vector<TColumnFamilyDescriptor> families(2);
  families[0].name = "entry";
  families[1].name = "count";
  table.__set_columns(families);
  try {
    client.createTable(table, {});
  } catch (const TIOError&) {
    if (!client.tableExists(table.tableName)) throw;
  }
}

// Adds to a counter and returns its new value.
int64_t add(THBaseServiceClient& client, const std::string& counter, int64_t amount) {
  TIncrement increment;
  increment.row = "totals";
  TColumnIncrement& column = increment.columns.emplace_back();
  column.family = "count";
  column.qualifier = counter;
  column.__set_amount(amount);
  TResult result;
  client.increment(result, kTable, increment);
  uint64_t total = 0;
  for (unsigned char byte : result.columnValues.at(0).value) total = total << 8 | byte;
  return static_cast<int64_t>(total);
}

// Counts this guest in, and waits for the others.
void meet(THBaseServiceClient& client, const std::string& counter, int guests) {
  add(client, counter, 1);
  while (add(client, counter, 0) < guests) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

void sign(THBaseServiceClient& client, int number) {
  TPut put;
  put.row = kPrefix + "cpp";
  for (int shift : {24, 16, 8, 0}) put.row.push_back(static_cast<char>(number >> shift));
  TColumnValue& note = put.columnValues.emplace_back();
  note.family = "entry";
  note.qualifier = "note";
  note.value.assign(put.row.rbegin(), put.row.rend());
  client.put(kTable, put);
  add(client, "entries", 1);
}

void print_hex(const std::string& bytes, char end) {
  for (unsigned char byte : bytes) std::printf("%02x", byte);
  std::putchar(end);
}

void print_entries(THBaseServiceClient& client) {
  TScan scan;
  scan.__set_startRow(kPrefix);
  const int32_t scanner = client.openScanner(kTable, scan);
  std::vector<TResult> page;
  do {
    client.getScannerRows(page, scanner, 100);
    for (const TResult& row : page) {
      print_hex(row.row, ' ');
      print_hex(row.columnValues.at(0).value, '\n');
    }
  } while (!page.empty());
  client.closeScanner(scanner);
  std::printf("entries %lld\n", static_cast<long long>(add(client, "entries", 0)));
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 5) throw std::invalid_argument("usage: guestbook HOST PORT ROWS GUESTS");
  const int rows = std::stoi(argv[3]), guests = std::stoi(argv[4]);

  auto socket = std::make_shared<transport::TSocket>(argv[1], std::stoi(argv[2]));
  auto framed = std::make_shared<transport::TFramedTransport>(socket);
  THBaseServiceClient client(std::make_shared<protocol::TCompactProtocol>(framed));
  framed->open();

  create_table(client);
  meet(client, "arrived", guests);
  for (int number = 0; number < rows; number++) sign(client, number);
  meet(client, "finished", guests);
  print_entries(client);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
