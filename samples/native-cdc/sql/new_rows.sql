UPDATE dbo.prices SET price = 4.40 WHERE item_id = 1;
UPDATE dbo.prices SET price = 4.60 WHERE item_id = 1;
DELETE FROM dbo.prices WHERE item_id = 3;
INSERT INTO dbo.prices (item_id, item, price) VALUES (4, N'Pretzel', 1.30);
