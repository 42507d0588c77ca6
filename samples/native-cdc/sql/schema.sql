CREATE TABLE dbo.prices (
    item_id int           NOT NULL PRIMARY KEY,
    item    nvarchar(40)  NOT NULL,
    price   decimal(6, 2) NOT NULL
);
GO

EXEC sys.sp_cdc_enable_db;
GO

EXEC sys.sp_cdc_enable_table @source_schema = N'dbo', @source_name = N'prices', @role_name = NULL;
