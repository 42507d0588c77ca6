package weir;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.net.URI;
import java.util.HashMap;
import java.util.List;
import java.util.TreeMap;
import org.apache.spark.sql.catalyst.FunctionIdentifier;
import org.apache.spark.sql.catalyst.TableIdentifier;
import org.apache.spark.sql.catalyst.catalog.BucketSpec;
import org.apache.spark.sql.catalyst.catalog.CatalogDatabase;
import org.apache.spark.sql.catalyst.catalog.CatalogFunction;
import org.apache.spark.sql.catalyst.catalog.CatalogStorageFormat;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.catalog.CatalogTableType;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalog;
import org.apache.spark.sql.catalyst.catalog.FunctionResource;
import org.apache.spark.sql.catalyst.catalog.FunctionResourceType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import scala.Option;
import scala.collection.immutable.Map;
import scala.collection.immutable.Seq;
import scala.jdk.javaapi.CollectionConverters;

/** The format of catalog.json. Users' tables are found by it, so later versions must read it. */
final class CatalogFile {
  private static final int FORMAT = 1;

  private CatalogFile() {}

  static ObjectNode describe(ExternalCatalog catalog) {
    ObjectNode all = SharedFile.JSON.createObjectNode().put("format", FORMAT);
    for (String name : list(catalog.listDatabases())) {
      CatalogDatabase database = catalog.getDatabase(name);
      ObjectNode own = all.withObjectProperty("schemas").putObject(name);
      own.put("comment", database.description()).put("location", database.locationUri().toString());
      own.set("properties", json(database.properties()));
      for (String table : list(catalog.listTables(name))) {
        describe(catalog.getTable(name, table), own.withObjectProperty("tables").putObject(table));
      }
      for (String called : list(catalog.listFunctions(name, "*"))) {
        CatalogFunction function = catalog.getFunction(name, called);
        ObjectNode described = own.withObjectProperty("functions").putObject(called);
        ArrayNode resources = described.put("class", function.className()).putArray("resources");
        for (FunctionResource resource : list(function.resources())) {
          resources.addArray().add(resource.resourceType().resourceType()).add(resource.uri());
        }
      }
    }
    return all;
  }

  private static void describe(CatalogTable table, ObjectNode out) {
    out.put("type", table.tableType().name());
    out.put("provider", orNull(table.provider()));
    out.put("location", orNull(table.storage().locationUri().map(URI::toString)));
    out.put("schema", table.schema().json());
    out.put("created", table.createTime());
    out.put("comment", orNull(table.comment()));
    out.put("collation", orNull(table.collation()));
    out.put("query", orNull(table.viewText()));
    out.set("options", json(table.storage().properties()));
    out.set("properties", json(table.properties()));
    out.set("partitionedBy", json(table.partitionColumnNames()));
    if (table.bucketSpec().isDefined()) {
      BucketSpec buckets = table.bucketSpec().get();
      out.put("buckets", buckets.numBuckets());
      out.set("bucketedBy", json(buckets.bucketColumnNames()));
      out.set("sortedBy", json(buckets.sortColumnNames()));
    }
  }

  static void restore(JsonNode all, ExternalCatalog empty) {
    if (all.path("format").asInt(FORMAT) != FORMAT) {
      throw new IllegalStateException("The notebooks' catalog is from a later version of weir.");
    }
    for (var entry : all.path("schemas").properties()) {
      String name = entry.getKey();
      JsonNode own = entry.getValue();
      empty.createDatabase(new CatalogDatabase(name, own.path("comment").asText(),
          URI.create(own.path("location").asText()), map(own.path("properties"))), true);
      for (var table : own.path("tables").properties()) {
        empty.createTable(table(name, table.getKey(), table.getValue()), true);
      }
      for (var function : own.path("functions").properties()) {
        List<FunctionResource> resources = function.getValue().path("resources").valueStream()
            .map(pair -> new FunctionResource(
                FunctionResourceType.fromString(pair.get(0).asText()), pair.get(1).asText()))
            .toList();
        empty.createFunction(name, new CatalogFunction(
            new FunctionIdentifier(function.getKey(), Option.apply(name)),
            function.getValue().path("class").asText(), seq(resources)));
      }
    }
  }

  static CatalogTable table(String schema, String name, JsonNode given) {
    CatalogTableType type = list(CatalogTableType.tableTypes()).stream()
        .filter(known -> known.name().equals(given.path("type").asText())).findFirst().orElseThrow();
    CatalogStorageFormat storage = new CatalogStorageFormat(text(given, "location").map(URI::create),
        Option.empty(), Option.empty(), Option.empty(), false, map(given.path("options")));
    Option<BucketSpec> buckets = !given.has("buckets") ? Option.empty() : Option.apply(
        new BucketSpec(given.get("buckets").asInt(), texts(given.path("bucketedBy")),
            texts(given.path("sortedBy"))));
    JsonNode nothing = SharedFile.JSON.missingNode();

    return new CatalogTable(new TableIdentifier(name, Option.apply(schema)), type, storage,
        (StructType) DataType.fromJson(given.path("schema").asText()), text(given, "provider"),
        texts(given.path("partitionedBy")), buckets, "", given.path("created").asLong(), -1, "",
        map(given.path("properties")), Option.empty(), text(given, "query"), text(given, "comment"),
        text(given, "collation"), texts(nothing), false, true, map(nothing), text(given, "query"));
  }

  static <T> Seq<T> seq(List<T> items) {
    return CollectionConverters.asScala(items).toList();
  }

  static Map<String, String> map(java.util.Map<String, String> entries) {
    return Map.from(CollectionConverters.asScala(entries));
  }

  private static Map<String, String> map(JsonNode object) {
    java.util.Map<String, String> entries = new HashMap<>();
    object.properties().forEach(entry -> entries.put(entry.getKey(), entry.getValue().asText()));
    return map(entries);
  }

  private static <T> List<T> list(Seq<T> items) {
    return CollectionConverters.asJava(items);
  }

  private static Seq<String> texts(JsonNode array) {
    return seq(array.valueStream().map(JsonNode::asText).toList());
  }

  private static Option<String> text(JsonNode object, String key) {
    return Option.apply(object.path(key).textValue());
  }

  private static String orNull(Option<String> text) {
    return text.isDefined() ? text.get() : null;
  }

  private static JsonNode json(Map<String, String> entries) {
    return SharedFile.JSON.valueToTree(new TreeMap<>(CollectionConverters.asJava(entries)));
  }

  private static JsonNode json(Seq<String> items) {
    return SharedFile.JSON.valueToTree(list(items));
  }
}
