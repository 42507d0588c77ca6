package weir;

import io.delta.sql.DeltaSparkSessionExtension;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.python.Py4JServer;
import org.apache.spark.api.python.PythonWorkerFactory;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalog;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalogWithListener;
import org.apache.spark.sql.classic.SparkSession;
import org.apache.spark.sql.internal.SharedState;
import org.apache.spark.sql.streaming.StreamingQuery;
import scala.Option;
import scala.jdk.javaapi.CollectionConverters;

/**
 * One notebook's part of the shared JVM. It has a session, a cache, global views and a gateway for
 * its Python of its own, so that only the catalog and the lake are common to notebooks.
 */
public final class Notebook {
  static final String SWITCHBOARD = "weir.switchboard";

  private static ExternalCatalog catalog;

  private final SparkContext context;
  private final String group;
  private final SparkSession session;
  private final ThreadGroup threads;
  private final Py4JServer gateway;

  /**
   * The calling thread must be in the job group, which the notebook's threads then inherit. Outside
   * Fabric the default lakehouse is null, and for a notebook there that has none it is empty.
   */
  public Notebook(SparkContext context, String group, String switchboard,
      Map<String, String> settings, String lakehouse) throws Exception {
    this.context = context;
    this.group = group;
    SparkSessionExtensions extensions = new SparkSessionExtensions();
    new DeltaSparkSessionExtension().apply(extensions);
    extensions.injectParser(Names::before);

    Lake lake = new Lake(context.hadoopConfiguration());
    ExternalCatalogWithListener tables = new ExternalCatalogWithListener(lakehouse == null
        ? catalogOf(context) : LakehouseCatalog.before(lake, lakehouse, catalogOf(context)));
    SharedState state = new SharedState(context, CatalogFile.map(Map.of())) {
      @Override
      public ExternalCatalogWithListener externalCatalog() {
        return tables;
      }
    };
    session = new SparkSession(context, Option.apply(state), Option.empty(), extensions,
        CatalogFile.map(settings), CatalogFile.map(Map.of()));

    if (lakehouse != null) {
      session.conf().set("fs.defaultFS", Lakehouses.address(lakehouse));
      session.conf().set(Names.IN_FABRIC, true);
      session.sessionState().catalog().setCurrentDatabase(LakehouseCatalog.schemaName(lakehouse));
    }

    FutureTask<Py4JServer> start = new FutureTask<>(() -> {
      SparkSession.setActiveSession(session);
      context.setLocalProperty(SWITCHBOARD, switchboard);
      Py4JServer server = new Py4JServer(context.getConf());
      server.start();
      return server;
    });
    threads = new ThreadGroup(group);
    Thread starter = new Thread(threads, start);
    starter.setDaemon(true);
    starter.start();
    gateway = start.get();
  }

  private static synchronized ExternalCatalog catalogOf(SparkContext context) {
    if (catalog == null) {
      catalog = Catalog.open(context);
    }
    return catalog;
  }

  public int port() {
    return gateway.getListeningPort();
  }

  public String secret() {
    return gateway.secret();
  }

  /** Its Python has gone. A call that it left in flight must not go on to commit. */
  public void close() throws Exception {
    List<Thread> calling = callsInFlight();
    if (!calling.isEmpty()) {
      context.cancelJobGroupAndFutureJobs(group);
      calling.forEach(Thread::interrupt);
    }
    for (StreamingQuery stream : session.streams().active()) {
      stream.stop();
    }
    for (Thread thread : calling) {
      thread.join(5000);
    }

    gateway.shutdown();
    session.sharedState().cacheManager().clearCache();
    session.sharedState().statusStore().listener().foreach(listener -> {
      context.removeSparkListener(listener);
      return null;
    });
    stopPythonWorkers();
  }

  private List<Thread> callsInFlight() {
    List<Thread> calling = new ArrayList<>();
    Thread.getAllStackTraces().forEach((thread, frames) -> {
      if (thread.getThreadGroup() == threads && Arrays.stream(frames)
          .anyMatch(frame -> frame.getClassName().equals("py4j.reflection.MethodInvoker"))) {
        calling.add(thread);
      }
    });
    return calling;
  }

  /** Spark keeps those of a UDF until it ends itself. A notebook's have its group in their key. */
  private void stopPythonWorkers() throws ReflectiveOperationException {
    SparkEnv environment = context.env();
    Field field = SparkEnv.class.getDeclaredField("pythonWorkers");
    field.setAccessible(true);
    synchronized (environment) {
      var all = CollectionConverters.asJava((scala.collection.mutable.Map<?, ?>) field.get(environment));
      for (Object key : List.copyOf(all.keySet())) {
        if (key.toString().contains(group)) {
          ((PythonWorkerFactory) all.remove(key)).stop();
        }
      }
    }
  }
}
