CREATE TABLE dbo.Orders (
    OrderId int PRIMARY KEY,
    Customer nvarchar(50) NOT NULL,
    Amount decimal(12, 2) NOT NULL,
    Status varchar(10) NOT NULL,
    UpdatedAt datetime2(3) NOT NULL
);

CREATE TABLE dbo.Report (Customers int NOT NULL, Revenue decimal(18, 2) NOT NULL);
GO

CREATE PROCEDURE dbo.SetReport @Customers int, @Revenue decimal(18, 2) AS
BEGIN
    SET XACT_ABORT ON;
    BEGIN TRANSACTION;
    DELETE dbo.Report;
    INSERT dbo.Report VALUES (@Customers, @Revenue);
    COMMIT;
END
