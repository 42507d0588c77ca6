CREATE PROCEDURE [etl].[merge_table]
    @table_name sysname,
    @run_id     varchar(36)
AS
BEGIN
    SET NOCOUNT, XACT_ABORT ON;
    DECLARE @merge nvarchar(max), @rows int, @match nvarchar(max), @assignments nvarchar(max),
            @columns nvarchar(max), @staged nvarchar(max), @stored nvarchar(max);

    -- A rerun may find that another run has emptied the stage table since.
    IF NOT EXISTS (SELECT 1 FROM etl.load_tables WHERE table_name = @table_name AND staged_by = @run_id)
        THROW 50002, 'A later run has overtaken this one. Start a new run.', 1;

    BEGIN TRY
        -- STRING_AGG passes over NULLs.
        SELECT
            @columns = STRING_AGG(quoted, N', ') WITHIN GROUP (ORDER BY position),
            @staged = STRING_AGG(N's.' + quoted, N', ') WITHIN GROUP (ORDER BY position),
            @stored = STRING_AGG(N't.' + quoted, N', ') WITHIN GROUP (ORDER BY position),
            @match = STRING_AGG(IIF(is_key = 1, N't.' + quoted + N' = s.' + quoted, NULL), N' AND ')
                WITHIN GROUP (ORDER BY position),
            @assignments = STRING_AGG(IIF(is_key = 0, quoted + N' = s.' + quoted, NULL), N', ')
                WITHIN GROUP (ORDER BY position)
        FROM etl.load_columns
        WHERE table_name = @table_name;

        IF @match IS NULL
            THROW 50001, 'The table must be in both stage and ods, with a primary key in ods.', 1;

        SET @merge = CONCAT(
            N'MERGE ods.', QUOTENAME(@table_name), N' AS t',
            N' USING stage.', QUOTENAME(@table_name), N' AS s ON ', @match);
        IF @assignments IS NOT NULL
            SET @merge += CONCAT(
                N' WHEN MATCHED AND EXISTS (SELECT ', @staged, N' EXCEPT SELECT ', @stored, N')',
                N' THEN UPDATE SET ', @assignments);
        SET @merge += CONCAT(
            N' WHEN NOT MATCHED THEN INSERT (', @columns, N') VALUES (', @staged, N')');
        IF EXISTS (SELECT 1 FROM etl.load_tables WHERE table_name = @table_name AND deletes_missing = 1)
            SET @merge += N' WHEN NOT MATCHED BY SOURCE THEN DELETE';
        SET @merge += N'; SET @rows = @@ROWCOUNT;';

        BEGIN TRANSACTION;
        EXEC sp_executesql @merge, N'@rows int OUTPUT', @rows = @rows OUTPUT;
        INSERT INTO etl.load_log (run_id, table_name, status, rows_changed, merge_text)
        VALUES (@run_id, @table_name, 'Succeeded', @rows, @merge);
        COMMIT;
    END TRY
    BEGIN CATCH
        IF XACT_STATE() <> 0 ROLLBACK;
        INSERT INTO etl.load_log (run_id, table_name, status, error_number, error_message, merge_text)
        VALUES (@run_id, @table_name, 'Failed', ERROR_NUMBER(), ERROR_MESSAGE(), @merge);
        THROW;
    END CATCH;
END;
