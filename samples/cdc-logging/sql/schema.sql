CREATE SCHEMA source;
GO
CREATE SCHEMA etl;
GO

CREATE TABLE source.Orders (
    order_id     int           NOT NULL PRIMARY KEY,
    plant        nvarchar(60)  NOT NULL,
    trays        int           NOT NULL,
    tray_price   decimal(9, 2) NOT NULL,
    last_updated datetime2(7)  NOT NULL
);

-- One row a run, which its reruns share.
-- A table's checkpoint is its greatest mark_after among the Succeeded rows.
CREATE TABLE etl.run_log (
    entry_id      int           IDENTITY(1, 1) PRIMARY KEY,
    run_id        varchar(36)   NOT NULL UNIQUE,
    pipeline_name nvarchar(260) NOT NULL,
    schema_name   nvarchar(128) NOT NULL,
    table_name    nvarchar(128) NOT NULL,
    backdate      nvarchar(100) NULL,      -- As it was typed; NULL unless the run is a backfill.
    status        varchar(9)    NOT NULL,  -- Started, then Succeeded or Failed.
    started_at    datetime2(7)  NOT NULL,
    ended_at      datetime2(7)  NULL,
    mark_before   datetime2(7)  NOT NULL,
    mark_after    datetime2(7)  NULL,
    rows_copied   bigint        NULL,
    error_message nvarchar(max) NULL
);

CREATE INDEX ix_run_log_table ON etl.run_log (schema_name, table_name, mark_after);
GO

-- A rerun keeps its old window. That is out of date once another load of the table has begun
-- since, or has moved the checkpoint. Backfills have their own files and move nothing.
CREATE PROCEDURE etl.refuse_if_overtaken
    @entry_id int
AS
BEGIN
    SET NOCOUNT ON;
    IF EXISTS (
        SELECT 1
        FROM etl.run_log AS mine
        JOIN etl.run_log AS other
            ON other.schema_name = mine.schema_name AND other.table_name = mine.table_name
        WHERE mine.entry_id = @entry_id AND other.entry_id <> @entry_id
          AND mine.backdate IS NULL AND other.backdate IS NULL
          AND (other.entry_id > mine.entry_id OR other.mark_after > mine.mark_before))
        THROW 50001, 'A later run has overtaken this one. Start a new run.', 1;
END;
GO
