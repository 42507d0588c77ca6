INSERT INTO dbo.prices (item_id, item, price) VALUES
    (1, N'Rye loaf', 4.20),
    (2, N'Baguette', 2.10),
    (3, N'Brioche', 5.50);
