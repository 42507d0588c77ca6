package weir;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.net.URI;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeSet;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.catalyst.catalog.CatalogDatabase;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalog;
import org.apache.spark.sql.catalyst.catalog.SessionCatalog;
import org.apache.spark.sql.catalyst.util.StringUtils;
import org.apache.spark.sql.types.StructType;
import scala.collection.immutable.Seq;
import scala.jdk.javaapi.CollectionConverters;

/**
 * The catalog of one Fabric notebook. There a Delta table is its folder under Tables, however it
 * got there. Views and other tables are left to the catalog that all notebooks share.
 */
final class LakehouseCatalog implements InvocationHandler {
  private final Lake lake;
  private final String byDefault;
  private final ExternalCatalog next;

  private LakehouseCatalog(Lake lake, String byDefault, ExternalCatalog next) {
    this.lake = lake;
    this.byDefault = byDefault;
    this.next = next;
  }

  /** The name of the default lakehouse is empty if there is none. */
  static ExternalCatalog before(Lake lake, String byDefault, ExternalCatalog next) {
    return (ExternalCatalog) Proxy.newProxyInstance(Catalog.class.getClassLoader(),
        new Class<?>[] {ExternalCatalog.class}, new LakehouseCatalog(lake, byDefault, next));
  }

  static String schemaName(String lakehouse) {
    return lakehouse.isEmpty() ? "default" : lakehouse.toLowerCase(Locale.ROOT).replaceAll("\\W", "_");
  }

  @Override
  public Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
    try {
      return call(method, arguments == null ? new Object[0] : arguments);
    } catch (InvocationTargetException wrapped) {
      throw wrapped.getCause();
    } catch (IOException fault) {
      throw new IllegalStateException(fault.getMessage());
    }
  }

  private Object call(Method method, Object[] given) throws Exception {
    Object first = given.length > 0 ? given[0] : null;
    switch (method.getName()) {
      case "getDatabase":
        return new CatalogDatabase((String) first, "", URI.create(folderOf((String) first)),
            CatalogFile.map(Map.of()));
      case "createDatabase":
        Files.createDirectories(local(folderOf(((CatalogDatabase) first).name())));
        return null;
      case "dropDatabase":
        throw new IOException("weir does not support dropping a lakehouse or one of its schemas.");
      case "listDatabases":
        return matching(schemas(), given, 0);
      case "listTables":
        List<String> names = tablesIn((String) first);
        names.addAll(CollectionConverters.asJava(next.listTables((String) first)));
        return matching(names, given, 1);
      case "getTablesByName":
        List<CatalogTable> tables = new ArrayList<>();
        for (Object name : CollectionConverters.asJava((Seq<?>) given[1])) {
          String address = find((String) first, (String) name);
          tables.add(address == null ? next.getTable((String) first, (String) name)
              : describe((String) first, (String) name, address));
        }
        return CatalogFile.seq(tables);
      default:
        return callOnTable(method, given, first);
    }
  }

  private Object callOnTable(Method method, Object[] given, Object first) throws Exception {
    String schema = first instanceof CatalogTable table ? table.database() : null;
    String name = first instanceof CatalogTable table ? table.identifier().table() : null;
    if (method.getName().matches("(?i).*table.*") && given.length > 1 && given[1] instanceof String own) {
      schema = (String) first;
      name = own;
    }
    String address = name == null ? null : find(schema, name);
    if (address == null) {
      return method.invoke(next, given);
    }

    switch (method.getName()) {
      case "tableExists": return !isBeingRegistered();
      case "getTable": return describe(schema, name, address);
      case "dropTable":
        refuseShortcut(schema, address);
        FileUtil.fullyDelete(local(address).toFile());
        return null;
      case "renameTable":
        refuseShortcut(schema, address);
        Files.move(local(address), local(folderOf(schema) + "/" + given[2]));
        return null;
      default: return null;  // Its own log has all that there is to know of it.
    }
  }

  /** Delta writes a new table first, and only then has Spark check that its name is free. */
  private static boolean isBeingRegistered() {
    return StackWalker.getInstance().walk(frames -> frames.anyMatch(frame ->
        frame.getClassName().equals(SessionCatalog.class.getName())
            && frame.getMethodName().equals("createTable")));
  }

  private void refuseShortcut(String schema, String address) throws IOException {
    if (!local(address).getParent().equals(local(folderOf(schema)))) {
      throw new IOException("weir does not support dropping or renaming a shortcut.");
    }
  }

  /** To Spark, a schema is a lakehouse, a schema of the default one, or both with __ between. */
  private String folderOf(String schema) throws IOException {
    Lakehouses all = lake.lakehouses();
    String lakehouse = byDefault;
    String inner = schema;
    if (schema.equals("default") || schema.equals(schemaName(byDefault))) {
      inner = "";
    } else if (!all.find(schema).isMissingNode()) {
      lakehouse = schema;
      inner = "";
    } else if (schema.contains("__")) {
      lakehouse = schema.substring(0, schema.indexOf("__"));
      lakehouse = lakehouse.equals(schemaName(byDefault)) ? byDefault : lakehouse;
      inner = schema.substring(schema.indexOf("__") + 2);
    } else if (all.find(byDefault).path("schema").asText().isEmpty() && !schema.equals("dbo")) {
      lakehouse = schema;  // It is one that the repository does not hold.
      inner = "";
    }

    String usual = all.find(lakehouse).path("schema").asText();
    inner = inner.isEmpty() || (usual.isEmpty() && inner.equals("dbo")) ? usual : inner;
    String tables = Lakehouses.address(lakehouse) + "/Tables";
    if (inner.isEmpty()) {
      return tables;
    }
    String wanted = inner;
    return tables + "/" + lake.namesIn(tables).stream()
        .filter(wanted::equalsIgnoreCase).findFirst().orElse(wanted);
  }

  private java.nio.file.Path local(String address) throws IOException {
    return lake.locate(new Path(address).toUri());
  }

  private boolean isTable(String address) throws IOException {
    return Files.exists(local(address).resolve("_delta_log/00000000000000000000.json"))
        || Files.exists(local(address).resolve("_delta_log/_last_checkpoint"));
  }

  private boolean hasNoLakehouse(String schema) {
    return byDefault.isEmpty() && schema.equals("default");
  }

  private List<String> tablesIn(String schema) throws IOException {
    List<String> names = new ArrayList<>();
    String folder = folderOf(schema);
    for (String name : hasNoLakehouse(schema) ? List.<String>of() : lake.namesIn(folder)) {
      if (isTable(folder + "/" + name)) {
        names.add(name);
      }
    }
    return names;
  }

  /** Its address, or null. */
  private String find(String schema, String table) throws IOException {
    String folder = folderOf(schema);
    for (String name : hasNoLakehouse(schema) ? List.<String>of() : lake.namesIn(folder)) {
      if (name.equalsIgnoreCase(table) && isTable(folder + "/" + name)) {
        return folder + "/" + name;
      }
    }
    return null;
  }

  private List<String> schemas() throws IOException {
    TreeSet<String> names = new TreeSet<>();
    for (JsonNode lakehouse : lake.lakehouses().all()) {
      names.add(schemaName(lakehouse.path("name").asText()));
    }
    if (!lake.lakehouses().find(byDefault).path("schema").asText().isEmpty()) {
      for (String name : lake.namesIn(Lakehouses.address(byDefault) + "/Tables")) {
        names.add(name.toLowerCase(Locale.ROOT));
      }
    }
    return List.copyOf(names);
  }

  private static Seq<String> matching(List<String> names, Object[] given, int patternAt) {
    Seq<String> all = CatalogFile.seq(names);
    return given.length > patternAt ? StringUtils.filterPattern(all, (String) given[patternAt]) : all;
  }

  private static CatalogTable describe(String schema, String name, String address) {
    ObjectNode table = SharedFile.JSON.createObjectNode().put("type", "MANAGED")
        .put("provider", "delta").put("location", new Path(address).toUri().toString())
        .put("schema", new StructType().json());
    return CatalogFile.table(schema, name, table);
  }
}
