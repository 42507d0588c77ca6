UPDATE dbo.Orders SET Status = 'cancelled', UpdatedAt = '2026-03-02T08:00:00' WHERE OrderId = 2;
INSERT INTO dbo.Orders VALUES (4, N'Orchard Deli', 10.00, 'paid', '2026-03-02T09:00:00');
