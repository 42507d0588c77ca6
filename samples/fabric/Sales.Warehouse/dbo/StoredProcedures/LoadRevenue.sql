CREATE PROCEDURE dbo.LoadRevenue AS
BEGIN
    BEGIN TRANSACTION;
    DELETE FROM dbo.Revenue;

    INSERT INTO dbo.Revenue (Customer, Orders, Revenue)
    SELECT Customer, COUNT(*), SUM(Amount)
    FROM Lake.dbo.orders
    WHERE Status = 'paid'
    GROUP BY Customer;
    COMMIT;
END
