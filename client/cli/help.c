// The text of --help.
#include "client/cli/command.h"

static const char OVERVIEW[] =
    "Cleave turns CSV into typed columns, finds the records in data, and runs\n"
    "finite-state transducers over it.\n"
    "\n"
    "Usage:\n"
    "  cleave table [FLAGS] [FILE...]      turn CSV or JSON into Arrow columns\n"
    "  cleave split [FLAGS] [FILE...]      find records\n"
    "  cleave transduce --machine NAME|FILE [FLAGS] [FILE|-]\n"
    "                                      rewrite bytes by a machine\n"
    "  cleave check [FLAGS] [FILE...]      list the bad records\n"
    "  cleave shard -o NAME [FLAGS] [FILE...]\n"
    "                                      write the records to numbered files\n"
    "  cleave machine list|show|dot        list, print or draw machines\n"
    "  cleave status                       ask the daemon how it is\n"
    "  cleave COMMAND --help               show a command's flags\n"
    "  cleave --version\n"
    "\n"
    "Examples:\n"
    "  cleave table -o orders.arrow orders.csv\n"
    "  cleave split --count access.log\n"
    "  cleave split --header --parts 8 orders.csv\n"
    "  cleave transduce --machine jsonl-minify events.jsonl.gz -o small.jsonl\n";

static const char TABLE[] =
    "Usage: cleave table [FLAGS] [FILE...]\n"
    "\n"
    "Turns CSV or JSON into typed columns. -o FILE gets an Arrow IPC file, a pipe the\n"
    "IPC stream, and a terminal the first rows. Each column takes the first type that\n"
    "all its values fit. JSON's objects become structs, and its arrays lists.\n"
    "\n"
    "Examples:\n"
    "  cleave table orders.csv\n"
    "  cleave table -o orders.arrow orders.csv.gz\n"
    "  cleave table --source-column file -o year.arrow 2024-*.csv.gz\n"
    "  cleave table --columns id,price --type 'price=decimal(9,2)' orders.csv\n"
    "  cleave table --invalid skip --rejects bad.csv -o good.arrow orders.csv\n"
    "  cleave table --columns id,user.geo.lat -o places.arrow events.jsonl\n"
    "\n"
    "Columns:\n"
    "  --schema                 print only NAME<tab>TYPE for each column\n"
    "  --columns A,B            only these, in this order; a name can be \"quoted\"\n"
    "  --names A,B              these names, in place of the header's\n"
    "  --no-header              the first row is data\n"
    "  --source-column NAME     add each row's FILE as the last column\n"
    "  --type NAME=TYPE         repeatable; the name * is all other columns\n"
    "A TYPE is bool, int8, int16, int32, int64, uint64, float32, float64,\n"
    "decimal(P,S), date, timestamp, timestamp(ns), timestamp(utc), timestamp(ns,utc),\n"
    "string, binary, json, list<TYPE> or struct<NAME:TYPE,...>.\n"
    "In JSON, a name such as user.geo.lat is a path.\n"
    "\n"
    "Values:\n"
    "  --null TEXT              repeatable: null in every column, in place of NA,\n"
    "                           NULL and the like\n"
    "  --decimal .|,            the decimal mark\n"
    "  --thousands              digits may be in groups of three\n"
    "  --date-order dmy|mdy     what 03/04/2024 means\n"
    "  --date-format FORMAT     one more spelling of dates and times, by\n"
    "                           %Y %y %m %d %b %H %I %M %S %f %p %z\n"
    "\n"
    "Bad rows:\n"
    "  --pad                    short rows end in nulls\n"
    "  --invalid fail|skip|null\n"
    "                           fail the job (default), or leave them out; with null,\n"
    "                           a value that does not fit costs only its cell\n"
    "  --rejects FILE           write the skipped rows' bytes to FILE\n"
    "  --explain                say on stderr why each skipped row is bad\n"
    "\n"
    "Records:\n"
    "  --format csv|jsonl|json|json-array\n"
    "                           whatever FILE's name and first byte suggest\n"
    "  --path KEY.KEY           JSON: the elements of the array under these keys\n"
    "  --range OFFSET:[SIZE]    only the rows that start in these bytes\n";

static const char SPLIT[] =
    "Usage: cleave split [FLAGS] [FILE...]\n"
    "\n"
    "Prints where each record starts, and then where the next would or the input ends.\n"
    "Many files need --count, which prints a line for each and a total, or --records.\n"
    "\n"
    "Examples:\n"
    "  cleave split --count access.log\n"
    "  cleave split --delimiter '\\r\\n' --binary -o offsets.i64 data.txt\n"
    "  cleave split --header --parts 8 orders.csv\n"
    "  cleave split --range 1G:1G --records orders.csv\n"
    "  cleave split --format lines --starts-with '\\d{4}-' --records --strip -z app.log.gz\n"
    "  cleave split --records --invalid skip --rejects bad.jsonl in.jsonl\n"
    "  cleave split --path features --records --one-line map.geojson\n"
    "\n"
    "Results, in place of offsets:\n"
    "  --spans                  START<tab>END for each record\n"
    "  --count                  the number of records\n"
    "  --records                the records' bytes\n"
    "  --parts N                offsets of up to N pieces of whole records\n"
    "  --part-size SIZE         offsets of pieces of about SIZE\n"
    "  --strip                  leave out terminators; --records then adds LF\n"
    "  --one-line               JSON --records: drop white space outside strings\n"
    "  -z                       where --records adds LF, add NUL\n"
    "  --binary                 write numbers as little-endian integers\n"
    "  --invalid fail|skip      check each record, as cleave check does\n"
    "  --rejects FILE           with --invalid skip: write the skipped bytes to FILE\n"
    "  --explain                with --invalid skip: say on stderr why each is bad\n";

static const char CHECK[] =
    "Usage: cleave check [FLAGS] [FILE...]\n"
    "\n"
    "Prints START<tab>reason for each bad record, and exits 1 if there is one. Bad is\n"
    "invalid UTF-8, invalid JSON in the JSON formats, or in csv a wrong field count\n"
    "or a stray quote. With many files, FILE<tab> comes first.\n"
    "\n"
    "Examples:\n"
    "  cleave check --explain events.jsonl.gz\n"
    "  cleave check --fields 12 --rejects bad.csv orders.csv\n"
    "\n"
    "  --explain                print FILE:LINE: reason: detail (default on a terminal)\n"
    "  --no-explain             print START<tab>reason even on a terminal\n"
    "  --rejects FILE           write the bad records' bytes to FILE\n";

static const char SHARD[] =
    "Usage: cleave shard -o NAME [FLAGS] [FILE...]\n"
    "\n"
    "Writes the records to files, in order, and prints their names. In NAME, {} is a\n"
    "number of five digits from 0, and .gz or .zst at the end compresses. Each piece\n"
    "of CSV starts with the header, and JSON becomes JSON Lines. Missing folders are\n"
    "made. The pieces appear all or not at all.\n"
    "\n"
    "Examples:\n"
    "  cleave shard --parts 16 -o 'out/part-{}.csv.gz' orders.csv\n"
    "  cleave shard --part-size 256M -o 'even/{}.jsonl.zst' raw/*.jsonl.gz\n"
    "  cleave shard --path features --part-records 5000 -o 'map-{}.jsonl' map.geojson\n"
    "\n"
    "Pieces, by one of the first three:\n"
    "  --parts N                up to N, by the input's size, which must be known\n"
    "  --part-size SIZE         one for about each SIZE of decompressed input\n"
    "  --part-records N         one for each N records\n"
    "  --overwrite              remove all files that match NAME, on success\n"
    "  --no-header              csv: the first row is data\n"
    "  --one-line               jsonl: drop white space outside strings\n"
    "  --invalid fail|skip      check each record, as cleave check does\n"
    "  --rejects FILE           with --invalid skip: write the skipped bytes to FILE\n"
    "  --explain                with --invalid skip: say on stderr why each is bad\n";

static const char RECORD_FLAGS[] =
    "\n"
    "Records:\n"
    "  --format NAME            delimited, lines, csv, jsonl, json or json-array\n"
    "                           (default: by FILE's ending, else delimited)\n"
    "  --machine FILE           end a record at each rule that says cut\n"
    "  --delimiter BYTES        delimited: 1 to 255 bytes (default \\n)\n"
    "  --overlapping            delimited: every occurrence ends a record\n"
    "  --lines-per-record N     lines: N lines are one record\n"
    "  --starts-with PATTERN    lines: a line that begins so starts a record\n"
    "  --ends-with PATTERN      lines: a line that begins so ends a record\n"
    "  --path KEY.KEY           JSON: the elements of the array under these keys\n"
    "  --range OFFSET:[SIZE]    only the records that start in these bytes\n"
    "A PATTERN has literals, . [a-z] [^a-z] [[:digit:]] \\d \\s \\S \\w {n} and |.\n";

static const char TRANSDUCE[] =
    "Usage: cleave transduce --machine NAME|FILE [FLAGS] [FILE|-]\n"
    "\n"
    "Runs a machine over the input, and writes its output.\n"
    "\n"
    "Examples:\n"
    "  cleave transduce --machine json-minify big.json\n"
    "  cleave transduce --machine json-brackets --indexes --binary big.json\n"
    "  cleave transduce --machine csv-to-tsv --header -o orders.tsv orders.csv\n"
    "\n"
    "  --machine NAME|FILE      one from cleave machine list, or a file such as ./mine\n"
    "  --indexes                print the input position of each output byte\n"
    "  --count                  print the output's size\n"
    "  --binary                 write numbers as little-endian integers\n";

static const char JOB_FLAGS[] =
    "\n"
    "Rows and lines:\n"
    "  --separator BYTES        csv: 1 to 8 bytes (default: the one that fits)\n"
    "  --quote BYTE|none        csv (default \", or none where tabs part plain text)\n"
    "  --quote-escape BYTE      csv: inside quotes, makes a quote or itself plain\n"
    "  --quoting strict|line|loose\n"
    "                           csv: text after a closing quote is bad (strict, the\n"
    "                           default); so is a line end in quotes (line); or\n"
    "                           neither is (loose)\n"
    "  --skip-spaces            csv: spaces after a separator are no text\n"
    "  --escape BYTE            csv: makes the next byte plain\n"
    "  --header                 csv: the first row is no record\n"
    "  --fields N               csv: the expected number of fields\n"
    "  --comment BYTES          lines, csv: skip lines that begin so; 1 to 8 bytes\n"
    "  --skip-lines N           lines, csv, jsonl: skip the first N lines\n"
    "  --empty keep|skip        empty records (csv and jsonl skip them by default)\n"
    "  --max-record-size SIZE   where a record must be held whole (default 64M)\n"
    "\n"
    "Input (gzip, BGZF, zstd, xz and bzip2 are decompressed):\n"
    "  --compression auto|none  none takes the bytes as they are\n"
    "  --encoding NAME          decode to UTF-8 first, such as from latin-1\n"
    "  --virtual-range BEGIN:[END]\n"
    "                           BGZF: read between these virtual offsets\n"
    "\n"
    "Running:\n"
    "  --engine auto|cpu|cuda   cuda never falls back to the CPU\n"
    "  --deadline TIME          fail after, say, 500ms, 30s or 5m\n"
    "  --chunk-size SIZE        for tuning and tests; 64 bytes or more\n"
    "  --stats                  print how it was read, totals and time to stderr\n";

static const char WIDTH_FLAG[] = "  --offset-width 32|64     bits in a position (default 64)\n";

static const char UNITS[] =
    "A SIZE may end in K, M or G. BYTES may hold \\n \\r \\t \\0 \\\\ \\xHH.\n";

static const char MACHINE[] =
    "Usage:\n"
    "  cleave machine list             the built-in machines\n"
    "  cleave machine show NAME|FILE   a machine's rules\n"
    "  cleave machine dot NAME|FILE    a drawing, for Graphviz\n"
    "\n"
    "The csv machines take --separator, --quote, --quote-escape, --quoting, --escape,\n"
    "--skip-spaces, --comment and --empty.\n"
    "\n"
    "Examples:\n"
    "  cleave machine show json-minify -o mine.machine\n"
    "  cleave machine dot mine.machine | dot -Tsvg >mine.svg\n";

static const char STATUS[] =
    "Usage: cleave status [--json|--prometheus]\n"
    "\n"
    "Prints the service's engines, load and totals, or exits 3 if none is running.\n"
    "\n"
    "Example:\n"
    "  cleave status --prometheus -o /var/lib/node_exporter/cleave.prom\n";

static const char COMMON[] =
    "\n"
    "Every command takes:\n"
    "  -o, --output FILE        write FILE, whole or not at all\n"
    "  --socket PATH            the daemon; else $CLEAVE_SOCKET, else\n"
    "                           /run/cleave/cleaved.sock, else a private one\n"
    "\n"
    "Exit status: 0 done, 1 bad input or failed I/O, 2 bad usage or machine file,\n"
    "3 daemon or engine unavailable.\n";

const char *const *help_for(enum verb verb) {
  static const char *const HELP[][7] = {
      [VERB_NONE] = {OVERVIEW, COMMON},
      [VERB_TABLE] = {TABLE, JOB_FLAGS, UNITS, COMMON},
      [VERB_SPLIT] = {SPLIT, RECORD_FLAGS, JOB_FLAGS, WIDTH_FLAG, UNITS, COMMON},
      [VERB_CHECK] = {CHECK, RECORD_FLAGS, JOB_FLAGS, WIDTH_FLAG, UNITS, COMMON},
      [VERB_SHARD] = {SHARD, RECORD_FLAGS, JOB_FLAGS, WIDTH_FLAG, UNITS, COMMON},
      [VERB_TRANSDUCE] = {TRANSDUCE, JOB_FLAGS, WIDTH_FLAG, UNITS, COMMON},
      [VERB_MACHINE] = {MACHINE, COMMON},
      [VERB_STATUS] = {STATUS, COMMON},
  };
  return HELP[verb];
}
