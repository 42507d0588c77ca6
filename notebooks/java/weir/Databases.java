package weir;

import java.sql.Connection;
import java.sql.Driver;
import java.util.Properties;
import org.apache.spark.sql.jdbc.JdbcConnectionProvider;
import scala.collection.immutable.Map;
import scala.jdk.javaapi.CollectionConverters;

/** Makes all of Spark's JDBC connections, whichever driver a notebook names. */
public final class Databases extends JdbcConnectionProvider {
  @Override
  public String name() {
    return "weir";
  }

  @Override
  public boolean canHandle(Driver driver, Map<String, String> options) {
    return true;
  }

  @Override
  public Connection getConnection(Driver driver, Map<String, String> options) {
    Properties given = new Properties();
    given.putAll(CollectionConverters.asJava(options));
    Connection connection = new SqlServerDriver().connect(options.apply("url"), given);
    if (connection == null) {
      throw new UnsupportedOperationException(
          "weir does not support JDBC from a notebook to anything but SQL Server.");
    }
    return connection;
  }

  @Override
  public boolean modifiesSecurityContext(Driver driver, Map<String, String> options) {
    return false;
  }
}
