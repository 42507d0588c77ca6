package weir;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.catalyst.catalog.CatalogDatabase;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalog;
import org.apache.spark.sql.catalyst.catalog.InMemoryCatalog;

/**
 * Spark's own catalog in memory, which is read from catalog.json whenever that has changed, and
 * written to it after each change. So tables outlive the run, and several weirs can share them.
 *
 * <p>In a workspace, schemas are often made by hand. So here one is made when it is first needed.
 */
final class Catalog implements InvocationHandler {
  private final SparkContext context;
  private final SharedFile file;
  private InMemoryCatalog memory;
  private byte[] loaded;

  private Catalog(SparkContext context) {
    this.context = context;
    file = new SharedFile(Path.of(context.hadoopConfiguration().get("weir.folder"), "catalog.json"));
  }

  static ExternalCatalog open(SparkContext context) {
    return (ExternalCatalog) Proxy.newProxyInstance(Catalog.class.getClassLoader(),
        new Class<?>[] {ExternalCatalog.class}, new Catalog(context));
  }

  @Override
  public Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
    if (method.getName().equals("databaseExists")) {
      return !"global_temp".equals(arguments[0]);
    }
    try {
      return file.locked(() -> call(method, arguments));
    } catch (InvocationTargetException wrapped) {
      throw wrapped.getCause();
    }
  }

  private Object call(Method method, Object[] arguments) throws Exception {
    refresh();
    String name = method.getName();
    String schema = schemaOf(name, arguments);
    boolean changes = name.matches("(create|drop|alter|rename).*");

    if (schema != null && !memory.databaseExists(schema)) {
      switch (name) {
        case "tableExists", "functionExists": return false;
        case "listTables", "listViews", "listFunctions": return CatalogFile.seq(List.of());
        case "dropDatabase", "setCurrentDatabase": return null;
        case "getTable": throw new InvocationTargetException(
            new NoSuchTableException(schema, (String) arguments[1]));
        case "getDatabase": return implied(schema);
        default: memory.createDatabase(implied(schema), true);
      }
    }
    if (!changes) {
      return method.invoke(memory, arguments);
    }

    loaded = null;  // If the change is not saved, it is forgotten.
    Object result = method.invoke(memory, arguments);
    file.write(CatalogFile.describe(memory));
    loaded = Files.readAllBytes(file.path());
    return result;
  }

  private static String schemaOf(String method, Object[] arguments) {
    if (arguments == null || method.equals("listDatabases")) {
      return null;
    }
    if (arguments[0] instanceof CatalogTable table) {
      return table.database();
    }
    return arguments[0] instanceof String schema ? schema : null;
  }

  private CatalogDatabase implied(String name) throws IOException {
    String declared = new Lake(context.hadoopConfiguration()).declaredLocation(name);
    if ("".equals(declared)) {
      throw new IllegalStateException("The schema '" + name + "' does not exist yet, and weir "
          + "cannot tell its LOCATION from the notebooks that create it. Run one of those first.");
    }
    String folder = name.equals("default") ? "" : "/" + name + ".db";
    String address = declared == null ? "/user/hive/warehouse" + folder : declared;
    URI location = new org.apache.hadoop.fs.Path(address.replaceFirst("^/", "dbfs:/")).toUri();
    return new CatalogDatabase(name, "", location, CatalogFile.map(Map.of()));
  }

  private void refresh() throws Exception {
    byte[] stored = Files.exists(file.path()) ? Files.readAllBytes(file.path()) : new byte[0];
    if (Arrays.equals(stored, loaded)) {
      return;
    }

    // Loading would make each schema's folder, and one that is out of reach would hide the rest.
    JsonNode content = file.read();
    memory = new InMemoryCatalog(context.getConf(), context.hadoopConfiguration());
    CatalogDatabase first = implied("default");
    LakeFileSystem.withoutMakingFolders(() -> {
      CatalogFile.restore(content, memory);
      memory.createDatabase(first, true);
    });
    loaded = stored;
  }
}
