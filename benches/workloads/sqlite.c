/* SQLite in memory: inserts, an index, joins, grouping and updates. */
#include <stdio.h>
#include "sqlite3.h"

static const char workload[] =
    "create table item(id integer primary key, kind integer, name text, price real);"
    "with recursive n(i) as (select 1 union all select i + 1 from n where i < 120000)"
    "  insert into item select i, i * 7919 % 1009, printf('item %x', i * 2654435761 % 1000003), i % 997 / 8.0 from n;"
    "create index by_name on item(name);"
    "select count(*), sum(total) from (select kind, sum(price) total from item group by kind);"
    "select count(*) from item a join item b on a.name = b.name where a.name like '%a%';"
    "update item set price = price * 2, name = upper(name) where kind % 3 = 0;"
    "select name, price from item order by price desc, name limit 2;";

static int show(void *unused, int count, char **values, char **names) {
    for (int i = 0; i < count; i++) printf("%s%c", values[i], i + 1 < count ? '|' : '\n');
    return 0;
}

int main(void) {
    sqlite3 *database;
    int failed = sqlite3_open(":memory:", &database) || sqlite3_exec(database, workload, show, NULL, NULL);
    if (failed) puts(sqlite3_errmsg(database));
    sqlite3_close(database);
    return failed;
}
