CREATE TABLE [etl].[load_tables] (
    [table_name]      [sysname]      NOT NULL,
    [file_name]       NVARCHAR (260) NOT NULL,
    [deletes_missing] BIT            NOT NULL,
    [is_enabled]      BIT            CONSTRAINT [df_load_tables_is_enabled] DEFAULT ((1)) NOT NULL,
    [staged_by]       VARCHAR (36)   NULL,
    CONSTRAINT [pk_load_tables] PRIMARY KEY CLUSTERED ([table_name] ASC)
);
