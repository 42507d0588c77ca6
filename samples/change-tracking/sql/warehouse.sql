CREATE SCHEMA stage;
GO
CREATE SCHEMA ods;
GO
CREATE SCHEMA etl;
GO

-- A deleted member has only its key.
CREATE TABLE stage.members (
    member_id  int          NOT NULL PRIMARY KEY,
    full_name  nvarchar(60) NULL,
    branch     nvarchar(30) NULL,
    is_deleted bit          NOT NULL
);

-- The run, with its reruns, that last emptied stage.members.
CREATE TABLE stage.claim (group_id varchar(36) NULL);
INSERT INTO stage.claim (group_id) VALUES (NULL);

CREATE TABLE ods.members (
    member_id int          NOT NULL PRIMARY KEY,
    full_name nvarchar(60) NOT NULL,
    branch    nvarchar(30) NOT NULL
);

CREATE TABLE etl.versions (
    table_name     sysname NOT NULL PRIMARY KEY,
    synced_version bigint  NOT NULL
);

-- No valid version is negative, so the first run is a reload.
INSERT INTO etl.versions (table_name, synced_version) VALUES (N'members', -1);
GO

CREATE PROCEDURE etl.apply_members
    @version     bigint,
    @is_reload   bit,
    @old_version bigint,
    @group_id    varchar(36)
AS
BEGIN
    SET NOCOUNT, XACT_ABORT ON;

    -- A rerun may find another run's rows in the stage table, or a version that has moved on.
    IF NOT EXISTS (SELECT 1 FROM stage.claim WHERE group_id = @group_id)
        OR @old_version <> (SELECT synced_version FROM etl.versions WHERE table_name = N'members')
        THROW 50003, 'A later run has overtaken this one. Start a new run.', 1;

    BEGIN TRANSACTION;

    MERGE ods.members AS t
    USING stage.members AS s ON s.member_id = t.member_id
    WHEN MATCHED AND s.is_deleted = 1 THEN DELETE
    WHEN MATCHED THEN UPDATE SET full_name = s.full_name, branch = s.branch
    WHEN NOT MATCHED AND s.is_deleted = 0 THEN
        INSERT (member_id, full_name, branch) VALUES (s.member_id, s.full_name, s.branch)
    WHEN NOT MATCHED BY SOURCE AND @is_reload = 1 THEN DELETE;

    UPDATE etl.versions SET synced_version = @version WHERE table_name = N'members';

    COMMIT;
END;
GO
