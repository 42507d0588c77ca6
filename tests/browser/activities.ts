export const expression = (value: string) => ({ value, type: "Expression" });

export const after = (activity: string, condition = "Succeeded") => ({
  dependsOn: [{ activity, dependencyConditions: [condition] }],
});

export const activity = (name: string, type: string, typeProperties: object, rest: object = {}) => ({
  name,
  type,
  typeProperties,
  ...rest,
});

export const wait = (name: string, rest: object = {}, waitTimeInSeconds = 0) =>
  activity(name, "Wait", { waitTimeInSeconds }, rest);

export const fail = (name: string, message: unknown, rest: object = {}) =>
  activity(name, "Fail", { message, errorCode: "Refused" }, rest);

export const reference = (referenceName: string, kind = "Pipeline") => ({ referenceName, type: `${kind}Reference` });

export const when = (name: string, condition: string, then: object, rest: object = {}) =>
  activity(name, "IfCondition", { expression: expression(condition), ifTrueActivities: [then] }, rest);

export const each = (name: string, items: string, activities: object[], rest: object = {}) =>
  activity(name, "ForEach", { items: expression(items), isSequential: true, activities }, rest);
