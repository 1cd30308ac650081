"""The journal's format. Item N takes a journal from version N to N + 1, and never changes once released."""

MIGRATIONS = [
    """
    CREATE TABLE events (
        seq INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        kind TEXT NOT NULL,
        time INTEGER NOT NULL,
        witnesses INTEGER NOT NULL,
        harness TEXT NOT NULL,
        session TEXT,
        turn TEXT,
        agent TEXT,
        workspace TEXT,
        data TEXT NOT NULL,
        rank INTEGER NOT NULL,
        ranks TEXT  -- JSON: the fields whose rank differs
    );
    CREATE INDEX events_by_session ON events (session, kind, time);
    CREATE INDEX events_by_kind ON events (workspace, kind, time);
    CREATE INDEX events_by_time ON events (workspace, time);

    CREATE TABLE purged (id TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TRIGGER purged_stay_out BEFORE INSERT ON events
    WHEN EXISTS (SELECT 1 FROM purged WHERE id = NEW.id) BEGIN SELECT RAISE(IGNORE); END;

    CREATE TABLE workspaces (id TEXT PRIMARY KEY, repository TEXT) WITHOUT ROWID;
    CREATE TABLE sessions (
        id TEXT PRIMARY KEY,
        harness TEXT NOT NULL,
        workspace TEXT,
        folder TEXT,  -- the top of its checkout, masked like the paths in its events
        placed TEXT NOT NULL,  -- sorts lower for a sighting with a better claim to say where it ran
        first INTEGER NOT NULL,
        last INTEGER NOT NULL
    ) WITHOUT ROWID;
    CREATE INDEX sessions_by_workspace ON sessions (workspace, last);
    CREATE INDEX sessions_by_time ON sessions (last);

    CREATE TABLE transcripts (
        path TEXT PRIMARY KEY,
        harness TEXT NOT NULL,
        session TEXT,
        position INTEGER NOT NULL,  -- bytes of whole lines read
        state TEXT NOT NULL  -- JSON: what the reader needs to go on, and no recorded text
    ) WITHOUT ROWID;
    CREATE INDEX transcripts_by_session ON transcripts (session);

    -- `asked` names a destination that is to get the record however old it is.
    CREATE TABLE unsettled (id TEXT PRIMARY KEY, due INTEGER NOT NULL, asked TEXT) WITHOUT ROWID;
    CREATE TABLE spans (
        id TEXT PRIMARY KEY,
        trace TEXT NOT NULL,
        parent TEXT,
        kind TEXT NOT NULL,
        harness TEXT NOT NULL,
        session TEXT,
        key TEXT,
        agent TEXT,
        first INTEGER NOT NULL,
        last INTEGER NOT NULL,
        open INTEGER NOT NULL,
        asked TEXT
    ) WITHOUT ROWID;
    CREATE INDEX open_spans ON spans (id) WHERE open;
    CREATE TABLE outbox (
        seq INTEGER PRIMARY KEY AUTOINCREMENT,
        signal TEXT NOT NULL,
        ref TEXT NOT NULL,  -- an event's id for logs, a span's for traces
        amendment INTEGER NOT NULL,
        time INTEGER NOT NULL,
        span TEXT,
        asked TEXT,
        UNIQUE (ref, signal, amendment)
    );
    CREATE TABLE cursors (
        destination TEXT NOT NULL,
        signal TEXT NOT NULL,
        since INTEGER NOT NULL,
        position INTEGER NOT NULL DEFAULT 0,
        delivered INTEGER NOT NULL DEFAULT 0,
        rejected INTEGER NOT NULL DEFAULT 0,
        cause TEXT,  -- why the last request was held or rejected
        PRIMARY KEY (destination, signal)
    ) WITHOUT ROWID;

    CREATE TABLE notes (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
    INSERT INTO notes VALUES
        ('install', lower(hex(randomblob(16)))), ('pseudonym_key', randomblob(32)), ('salt', randomblob(32));
    """,
]
