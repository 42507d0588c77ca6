CREATE TABLE dbo.Revenue (
    Customer varchar(200) NOT NULL,
    Orders int NOT NULL,
    Revenue decimal(12, 2) NOT NULL
);
