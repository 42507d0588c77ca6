-- What every client finds in the database. served_shop.py adds the tables for each type.
CREATE TABLE dbo.orders (id int NOT NULL CONSTRAINT pk_orders PRIMARY KEY, item nvarchar(20) NOT NULL);
CREATE TABLE dbo.tickets (id int IDENTITY(10, 1) PRIMARY KEY, note varchar(20) DEFAULT 'none', version rowversion);
CREATE TYPE dbo.order_list AS TABLE (id int NOT NULL, item nvarchar(20));
GO
-- Each check begins with this.
CREATE PROCEDURE dbo.start_over AS
  SET NOCOUNT ON;
  TRUNCATE TABLE dbo.tickets;
  TRUNCATE TABLE dbo.orders;
  INSERT dbo.orders VALUES (1, 'pen'), (2, 'ink');
GO
CREATE PROCEDURE dbo.add_order @id int, @item nvarchar(20), @total int OUTPUT, @note nvarchar(max) OUTPUT AS
  SET NOCOUNT ON;
  INSERT dbo.orders VALUES (@id, @item);
  SELECT @total = COUNT(*), @note = @note + '!' FROM dbo.orders;
  SELECT item FROM dbo.orders WHERE id = @id;
  RETURN 7;
GO
CREATE PROCEDURE dbo.add_orders @orders dbo.order_list READONLY AS
  INSERT dbo.orders SELECT id, item FROM @orders;
GO
CREATE PROCEDURE dbo.refuse AS
  THROW 50001, 'shop closed', 3;
GO
CREATE VIEW dbo.items AS SELECT STRING_AGG(item, ',') WITHIN GROUP (ORDER BY id) AS list FROM dbo.orders;
GO
EXEC dbo.start_over;
