// What Swift cannot import of SQLite.
#pragma once

#include <sqlite3.h>

static inline int mt_sqlite_bind_text(sqlite3_stmt *statement, int place, const char *text) {
    return sqlite3_bind_text(statement, place, text, -1, SQLITE_TRANSIENT);
}
