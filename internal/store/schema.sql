-- Format 1. A change to this file needs a new version and a migration.

-- Finished steps. A method that asks again is answered from here.
CREATE TABLE steps (
  key   TEXT PRIMARY KEY,
  value TEXT NOT NULL -- JSON
);

CREATE TABLE episodes (
  id       INTEGER PRIMARY KEY,
  batch    TEXT NOT NULL, -- the key of the step, or of the sim run, that played it
  task     TEXT NOT NULL,
  split    TEXT NOT NULL,
  tree     TEXT NOT NULL, -- empty for one of tune's samples
  "case"   TEXT NOT NULL,
  outcome  TEXT NOT NULL,
  score    REAL NOT NULL,
  ticks    INTEGER NOT NULL,
  frames   INTEGER NOT NULL,
  cause    TEXT NOT NULL,
  progress REAL NOT NULL,
  trace    TEXT NOT NULL, -- a blob's name, or empty
  states   TEXT NOT NULL, -- likewise
  details  TEXT NOT NULL, -- JSON: what a repository's evaluator said
  UNIQUE (batch, "case")
);

-- What was spent, written as it is spent, so that an interruption refunds nothing.
CREATE TABLE charges (
  step        TEXT PRIMARY KEY,
  seconds     REAL NOT NULL,
  attempts    INTEGER NOT NULL,
  episodes    INTEGER NOT NULL,
  input       INTEGER NOT NULL,
  cache_read  INTEGER NOT NULL,
  cache_write INTEGER NOT NULL,
  output      INTEGER NOT NULL,
  usd         REAL NOT NULL
);

PRAGMA user_version = 1;
