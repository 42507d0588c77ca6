# Other people's programs that the end-to-end tests talk to.
name: weir-servers
channels:
  - conda-forge
  - nodefaults
dependencies:
  # An S3 server and an SSH server, for the tests of stores, and a client of both
  - minio-server
  - openssh
  - rclone
  # Clients of SQL Server. Maven fetches the JDBC driver.
  - go-sqlcmd
  - maven
  - openjdk=21
  - pymssql
