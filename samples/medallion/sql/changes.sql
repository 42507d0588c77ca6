UPDATE dbo.Orders SET Status = 'cancelled', UpdatedAt = '2026-03-02 07:45' WHERE OrderId = 2;
INSERT dbo.Orders VALUES (4, N'Orchard Deli', 10.00, 'paid', '2026-03-02 10:00');
