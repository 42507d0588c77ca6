package weir;

import com.fasterxml.jackson.databind.JsonNode;
import com.microsoft.sqlserver.jdbc.SQLServerDriver;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.DriverPropertyInfo;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.logging.Logger;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskContext;

/** Takes every address of SQL Server's, and connects to the embedded database that it means. */
public final class SqlServerDriver implements Driver {
  private static final String PREFIX = "jdbc:sqlserver://";

  static {
    try {
      DriverManager.registerDriver(new SqlServerDriver());
    } catch (SQLException fault) {
      throw new IllegalStateException(fault);
    }
  }

  /** No fault is a SQLException, after which DriverManager would try the real server. */
  @Override
  public Connection connect(String url, Properties given) {
    if (!acceptsURL(url)) {
      return null;
    }
    Map<String, String> settings = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    String[] parts = url.strip().substring(PREFIX.length()).split(";");
    for (int i = 1; i < parts.length; ++i) {
      String[] pair = parts[i].split("=", 2);
      settings.put(pair[0].strip(), pair[pair.length - 1].strip().replaceAll("^\\{|}$", ""));
    }
    given.forEach((key, value) -> settings.put(key.toString(), value.toString()));

    JsonNode served = ask(Map.of("do", "database",
        "server", settings.getOrDefault("serverName", parts[0].replaceFirst(":\\d+$", "")),
        "database", settings.getOrDefault("databaseName", settings.getOrDefault("database", ""))));
    Properties login = new Properties();
    login.put("user", served.path("user").asText());
    login.put("password", served.path("password").asText());
    login.put("trustServerCertificate", "true");
    try {
      return new SQLServerDriver().connect(PREFIX + served.path("address").asText(), login);
    } catch (SQLException fault) {
      throw new IllegalStateException(fault.getMessage(), fault);
    }
  }

  private static JsonNode ask(Map<String, String> request) {
    TaskContext task = TaskContext.get();
    String address = task != null
        ? task.getLocalProperty(Notebook.SWITCHBOARD)
        : SparkContext.getOrCreate().getLocalProperty(Notebook.SWITCHBOARD);

    try (SocketChannel weir = SocketChannel.open(UnixDomainSocketAddress.of(address))) {
      Channels.newOutputStream(weir).write(SharedFile.JSON.writeValueAsBytes(request));
      weir.shutdownOutput();
      JsonNode answer = SharedFile.JSON.readTree(Channels.newInputStream(weir));
      if (answer.has("error")) {
        throw new IllegalStateException(answer.get("error").asText());
      }
      return answer.path("value");
    } catch (IOException fault) {
      throw new UncheckedIOException(
          "An embedded database can be reached only from the machine that runs weir.", fault);
    }
  }

  @Override
  public boolean acceptsURL(String url) {
    return url.strip().regionMatches(true, 0, PREFIX, 0, PREFIX.length());
  }

  @Override
  public DriverPropertyInfo[] getPropertyInfo(String url, Properties given) {
    return new DriverPropertyInfo[0];
  }

  @Override
  public int getMajorVersion() {
    return 1;
  }

  @Override
  public int getMinorVersion() {
    return 0;
  }

  @Override
  public boolean jdbcCompliant() {
    return false;
  }

  @Override
  public Logger getParentLogger() throws SQLFeatureNotSupportedException {
    throw new SQLFeatureNotSupportedException();
  }
}
