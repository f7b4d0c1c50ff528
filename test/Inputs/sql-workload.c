// A deterministic SQL job to profile: sql-workload [ROWS]
//
// It fills an in-memory database, queries and changes it, and prints a checksum
// of every result. Link it with libsqlite3.a and -lm.

#include <inttypes.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

enum { DefaultRows = 400000 };

// ?1 is the number of rows.
static const char *const Job[] = {
    "PRAGMA temp_store = MEMORY",
    "CREATE TABLE sale(id INTEGER PRIMARY KEY, shop INT, price INT, item TEXT)",
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n"
    "  WHERE i < ?1)"
    " INSERT INTO sale SELECT i, i * 7919 % 997, i * 104729 % 10007,"
    "  printf('item-%x', i * 2654435761 % 65521) FROM n",
    "CREATE INDEX by_item ON sale(item, price)",
    "SELECT shop, count(*), sum(price), max(item) FROM sale GROUP BY shop"
    " ORDER BY 3 DESC, 1",
    "SELECT count(*), sum(a.price - b.price) FROM sale a JOIN sale b"
    " ON a.item = b.item AND a.price < b.price WHERE a.id % 2 = 1",
    "SELECT id, sum(price) OVER (PARTITION BY shop ORDER BY id) FROM sale"
    " WHERE item LIKE '%a%' ORDER BY id",
    "UPDATE sale SET price = price + length(item) WHERE id % 3 = 0",
    "DELETE FROM sale WHERE price % 5 = 0",
    "SELECT count(DISTINCT upper(item)), sum(price) FROM sale",
};

static void check(sqlite3 *Database, int Status, int Wanted) {
  if (Status == Wanted)
    return;
  fprintf(stderr, "sql-workload: %s\n", sqlite3_errmsg(Database));
  exit(1);
}

static uint64_t hashRow(uint64_t Hash, sqlite3_stmt *Row) {
  for (int Column = 0; Column < sqlite3_column_count(Row); ++Column) {
    const unsigned char *Text = sqlite3_column_text(Row, Column);
    for (; Text && *Text; ++Text)
      Hash = Hash * 1000003 + *Text;
    Hash *= 31;
  }
  return Hash;
}

int main(int Argc, char **Argv) {
  char *End = "";
  long Rows = Argc > 1 ? strtol(Argv[1], &End, 10) : DefaultRows;
  if (Argc > 2 || *End || Rows < 1) {
    fputs("usage: sql-workload [ROWS]\n", stderr);
    return 2;
  }

  sqlite3 *Database;
  int Status = sqlite3_open(":memory:", &Database);
  check(Database, Status, SQLITE_OK);
  uint64_t Hash = 0;
  for (size_t I = 0; I < sizeof Job / sizeof *Job; ++I) {
    sqlite3_stmt *Statement;
    check(Database, sqlite3_prepare_v2(Database, Job[I], -1, &Statement, NULL),
          SQLITE_OK);
    if (sqlite3_bind_parameter_count(Statement))
      sqlite3_bind_int64(Statement, 1, Rows);
    while ((Status = sqlite3_step(Statement)) == SQLITE_ROW)
      Hash = hashRow(Hash, Statement);
    check(Database, Status, SQLITE_DONE);
    sqlite3_finalize(Statement);
  }
  sqlite3_close(Database);
  printf("%ld rows, checksum %016" PRIx64 "\n", Rows, Hash);
  return 0;
}
