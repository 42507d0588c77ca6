CREATE SCHEMA ods;
GO
CREATE SCHEMA etl;
GO

-- One row a change. The operation is 1 for a delete, 2 for an insert and 4 for an update.
CREATE TABLE ods.price_history (
    lsn        binary(10)    NOT NULL,
    position   binary(10)    NOT NULL,
    operation  int           NOT NULL,
    changed_at datetime      NOT NULL,
    item_id    int           NOT NULL,
    item       nvarchar(40)  NOT NULL,
    price      decimal(6, 2) NOT NULL,
    PRIMARY KEY (lsn, position, operation)
);

CREATE TABLE ods.prices (
    item_id int           NOT NULL PRIMARY KEY,
    item    nvarchar(40)  NOT NULL,
    price   decimal(6, 2) NOT NULL
);

CREATE TABLE etl.marks (
    capture_instance sysname    NOT NULL PRIMARY KEY,
    loaded_lsn       binary(10) NOT NULL
);

-- Zero stands for a load that has never run.
INSERT INTO etl.marks (capture_instance, loaded_lsn) VALUES (N'dbo_prices', 0x00);
GO

CREATE PROCEDURE etl.apply_prices
    @last_lsn varchar(22)
AS
BEGIN
    SET NOCOUNT, XACT_ABORT ON;
    BEGIN TRANSACTION;

    DECLARE @last binary(10) = CONVERT(binary(10), @last_lsn, 1);
    DECLARE @loaded binary(10) =
        (SELECT loaded_lsn FROM etl.marks WITH (UPDLOCK) WHERE capture_instance = N'dbo_prices');

    -- A rerun that a later run has overtaken finds nothing between the two.
    WITH changes AS (
        SELECT *, ROW_NUMBER() OVER (
            PARTITION BY item_id ORDER BY lsn DESC, position DESC, operation DESC) AS age
        FROM ods.price_history
        WHERE lsn > @loaded AND lsn <= @last
    )
    MERGE ods.prices AS t
    USING (SELECT * FROM changes WHERE age = 1) AS s ON s.item_id = t.item_id
    WHEN MATCHED AND s.operation = 1 THEN DELETE
    WHEN MATCHED THEN UPDATE SET item = s.item, price = s.price
    WHEN NOT MATCHED AND s.operation <> 1 THEN
        INSERT (item_id, item, price) VALUES (s.item_id, s.item, s.price);

    UPDATE etl.marks SET loaded_lsn = @last
    WHERE capture_instance = N'dbo_prices' AND loaded_lsn < @last;

    COMMIT;
END;
GO
