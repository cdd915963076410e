"""The tables of a camera's store. Step n takes a file from version n to n + 1, and steps are only added.

`start` and `end` are seconds in a source. `began` and `ended` are Unix times, or NULL where the footage
does not tell its time. Pictures and arrays come last in a row, so that a search need not read past them.
"""

MIGRATIONS = [
    """
    CREATE TABLE state (key TEXT PRIMARY KEY, value);
    INSERT INTO state VALUES ('revision', 0);

    CREATE TABLE sources (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        source TEXT NOT NULL,
        path BLOB NOT NULL,
        began REAL,
        ended REAL,
        about TEXT NOT NULL
    );
    CREATE INDEX sources_by_name ON sources (source);

    CREATE TABLE warnings (
        row INTEGER PRIMARY KEY AUTOINCREMENT,
        source_id INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
        start REAL,
        end REAL,
        kind TEXT NOT NULL,
        cause TEXT,
        message TEXT NOT NULL
    );
    CREATE INDEX warnings_by_source ON warnings (source_id);

    CREATE TABLE tracks (
        row INTEGER PRIMARY KEY AUTOINCREMENT,
        source_id INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
        data BLOB NOT NULL
    );
    CREATE INDEX tracks_by_source ON tracks (source_id);

    -- Judgement 0 holds frames that were scored as they came, and have no tracks to judge again.
    CREATE TABLE results (
        row INTEGER PRIMARY KEY AUTOINCREMENT,
        source_id INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
        judgement INTEGER NOT NULL,
        level REAL NOT NULL,
        step REAL NOT NULL,
        scores BLOB NOT NULL,
        details BLOB NOT NULL
    );
    CREATE INDEX results_by_source ON results (source_id);
    CREATE INDEX results_by_judgement ON results (judgement);

    -- A visit has one row for each source that it crosses. The box, in fractions, holds its whole track.
    CREATE TABLE subjects (
        row INTEGER PRIMARY KEY AUTOINCREMENT,
        id INTEGER NOT NULL,
        source_id INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
        start REAL NOT NULL,
        end REAL NOT NULL,
        began REAL,
        ended REAL,
        label TEXT,
        x0 REAL NOT NULL,
        y0 REAL NOT NULL,
        x1 REAL NOT NULL,
        y1 REAL NOT NULL,
        vector BLOB NOT NULL,
        track BLOB NOT NULL
    );
    CREATE INDEX subjects_by_id ON subjects (id);
    CREATE INDEX subjects_by_source ON subjects (source_id);
    CREATE INDEX subjects_by_time_and_place ON subjects (began, ended, x0, y0, x1, y1, label);

    -- A name of NULL means that the subject was looked at and could not be named.
    CREATE TABLE labels (subject INTEGER PRIMARY KEY, name TEXT, confidence REAL, lying INTEGER);

    CREATE TABLE backgrounds (
        row INTEGER PRIMARY KEY AUTOINCREMENT,
        source_id INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
        frame INTEGER NOT NULL,
        time REAL NOT NULL,
        began REAL,
        view INTEGER NOT NULL,
        jpeg BLOB NOT NULL
    );
    CREATE INDEX backgrounds_by_source ON backgrounds (source_id, time);
    CREATE INDEX backgrounds_by_time ON backgrounds (began);

    -- An event that is no longer found keeps its row, with shown = 0, so that its id comes back with it.
    CREATE TABLE events (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        revision INTEGER NOT NULL,
        shown INTEGER NOT NULL DEFAULT 1,
        began REAL,
        ended REAL,
        score REAL NOT NULL,
        cue TEXT NOT NULL,
        label TEXT,
        open INTEGER NOT NULL DEFAULT 0,
        late INTEGER NOT NULL DEFAULT 0,
        interrupted INTEGER NOT NULL DEFAULT 0,
        alerted INTEGER NOT NULL DEFAULT 0,
        reviewed INTEGER NOT NULL DEFAULT 0,
        kept INTEGER NOT NULL DEFAULT 0,
        usual INTEGER NOT NULL DEFAULT 0,
        note TEXT NOT NULL DEFAULT '',
        snapshot TEXT,
        clip TEXT,
        bytes INTEGER NOT NULL DEFAULT 0,
        event TEXT NOT NULL
    );
    CREATE INDEX events_by_time ON events (began);
    CREATE INDEX events_by_revision ON events (revision);

    CREATE TABLE choices (setting TEXT PRIMARY KEY, value TEXT NOT NULL, replaces TEXT NOT NULL);
    """,
    """
    -- `position` is the order of the footage. `read_as` is the name by which a checkpoint knows the source.
    ALTER TABLE sources ADD COLUMN position REAL NOT NULL DEFAULT 0;
    ALTER TABLE sources ADD COLUMN read_as TEXT NOT NULL DEFAULT '';
    UPDATE sources SET read_as = source, position = CASE
        WHEN EXISTS (SELECT 1 FROM sources WHERE began IS NULL AND json_extract(about, '$.frames')) THEN id
        ELSE coalesce(began, 1e12 + id)
    END;
    CREATE INDEX sources_by_position ON sources (position);
    CREATE INDEX sources_by_name_when_read ON sources (read_as);

    -- Sources whose results were removed, and which events may still name.
    CREATE TABLE former_sources (
        id INTEGER PRIMARY KEY,
        source TEXT NOT NULL,
        path BLOB NOT NULL,
        about TEXT NOT NULL,
        read_as TEXT NOT NULL,
        same_camera INTEGER NOT NULL DEFAULT 1
    );

    -- The first and last frame of each source, small, as JPEG.
    CREATE TABLE end_frames (
        source_id INTEGER PRIMARY KEY REFERENCES sources ON DELETE CASCADE,
        first BLOB NOT NULL,
        last BLOB NOT NULL
    );

    -- When a watch played an old recording, as Unix time. Retention counts from then.
    ALTER TABLE sources ADD COLUMN played REAL;
    ALTER TABLE events ADD COLUMN played REAL;
    UPDATE sources SET played = (julianday('now') - julianday('1970-01-01')) * 86400
        WHERE length(path) AND NOT EXISTS (SELECT 1 FROM state WHERE key = 'request');
    UPDATE events SET played = (
        SELECT max(played) FROM sources WHERE played NOT NULL
            AND events.began BETWEEN sources.began - 1 AND sources.ended + 1
    ) WHERE EXISTS (SELECT 1 FROM sources WHERE played NOT NULL);
    """,
]
