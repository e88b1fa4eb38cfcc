# Signs a guest book through HBase's Thrift1 service, then prints everyone's entries.

require "thrift"
require "hbase"

HBase = Apache::Hadoop::Hbase::Thrift
TABLE = "guestbook"

abort "usage: guestbook.rb HOST PORT ROWS GUESTS" unless ARGV.size == 4
host = ARGV[0]
port, rows, guests = ARGV.drop(1).map { |number| Integer(number) }

transport = Thrift::BufferedTransport.new(Thrift::Socket.new(host, port))
client = HBase::Hbase::Client.new(Thrift::BinaryProtocol.new(transport))
transport.open

# Counts this guest in, and waits for the others.
def meet(client, counter, guests)
  client.atomicIncrement(TABLE, "totals", counter, 1)
  sleep 0.02 while client.atomicIncrement(TABLE, "totals", counter, 0) < guests
end

begin
  client.createTable(TABLE, %w[entry count].map { |name| HBase::ColumnDescriptor.new(name: name) })
rescue HBase::AlreadyExists
  # Another guest came first.
end

meet(client, "count:arrived", guests)
rows.times do |number|
  key = "\xFF\x00ruby".b + [number].pack("N")
  note = HBase::Mutation.new(column: "entry:note", value: key.reverse)
  client.mutateRow(TABLE, key, [note], {})
  client.atomicIncrement(TABLE, "totals", "count:entries", 1)
end
meet(client, "count:finished", guests)

scanner = client.scannerOpenWithPrefix(TABLE, "\xFF\x00".b, ["entry"], {})
until (page = client.scannerGetList(scanner, 100)).empty?
  page.each { |row| puts "#{row.row.unpack1("H*")} #{row.columns["entry:note"].value.unpack1("H*")}" }
end
client.scannerClose(scanner)
puts "entries #{client.atomicIncrement(TABLE, "totals", "count:entries", 0)}"
transport.close
